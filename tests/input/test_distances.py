"""The lines that a way of saving adds do not move the lines of a log apart."""

import json

import pytest
from harness import analyze, events, run
from saved_logs import each_line, error_record, wrapped

SAVING = "Saving model checkpoint to runs/step-900\n"
TIMEOUT = (
    "[rank5]:[E512 10:00:00.000000000 ProcessGroupNCCL.cpp:632] [Rank 5] Watchdog caught collective operation timeout: "
    "WorkNCCL(SeqNum=9120, OpType=ALLREDUCE, NumelIn=1, NumelOut=1, Timeout(ms)=600000) ran for 600012 milliseconds "
    "before timing out.\n"
)
SHARDS = "[INFO] shards: " + ", ".join(f"model-{n:05}.bin" for n in range(30)) + "\n"


def journal_entry(line):
    fields = {"__REALTIME_TIMESTAMP": "1", "_TRANSPORT": "stdout", "PRIORITY": "6", "_UID": "0", "MESSAGE": line}
    return json.dumps(fields, indent=1)


WAYS = {"PowerShell": error_record, "terminal": wrapped(80), "json-pretty": each_line(journal_entry)}


def blames_the_checkpoint(source):
    return "checkpoint" in analyze(source)["diagnoses"][0]["title"]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(("lines_between", "is_near"), [(3, True), (4, False)])
def test_a_rule_counts_the_lines_of_the_log(way, lines_between, is_near):
    log = SAVING + SHARDS * lines_between + TIMEOUT
    stored = run("analyze", "--format", "events", "-", stdin=WAYS[way](log)).stdout
    assert [blames_the_checkpoint(source) for source in (log, WAYS[way](log), stored)] == [is_near] * 3


def test_a_distance_in_the_middle_of_a_long_log():
    save = each_line(journal_entry)
    steps = "step 1 loss 0.5\n" * 500
    assert blames_the_checkpoint(save(steps + SAVING + SHARDS * 3 + TIMEOUT + SHARDS * 100))
    assert not blames_the_checkpoint(save(steps + SAVING + SHARDS * 4 + TIMEOUT + SHARDS * 100))


@pytest.mark.parametrize(("lines_between", "is_near"), [(30, True), (300, False)])
def test_the_distance_from_a_progress_bar(lines_between, is_near):
    steps = "reading a shard\n"
    bar = "Map:  40%|████      | 400/1000 [09:58<14:57,  1.50s/ examples]\n"
    log = steps * 300 + bar + steps * lines_between + TIMEOUT.replace("9120", "1")
    titles = [analyze(source)["diagnoses"][0]["title"] for source in (log, each_line(journal_entry)(log))]
    assert ["preparing data" in title for title in titles] == [is_near] * 2


def test_a_trace_goes_on_below_wrapped_lists_of_modules():
    modules = " ".join(f"snd_module_{n}" for n in range(70))
    log = "".join(
        f"[  543.258144] {line}\n"
        for line in [
            "BUG: scheduling while atomic: irq/165-nvidia/782/0x00000002",
            f"Modules linked in: {modules}",
            *[f" {modules}"] * 3,
            "Call Trace:",
            " schedule+0x4e/0xc0",
            " nv_post_event+0x95/0x140 [nvidia]",
        ]
    )
    [whole], [mended] = events(log, "kernel.trace"), events(wrapped(80)(log), "kernel.trace")
    assert mended["fields"] == whole["fields"] and whole["fields"]["first_module"] == "nvidia"


def test_a_kernel_record_below_added_lines_keeps_its_second_line():
    log = "start\npython3[41]: segfault at 18 ip 0000000000435939 sp 00007ffee75258f0\n  error 4 in python3.12\n"
    [fault] = events(error_record(log), "segfault")
    assert fault["fields"]["module"] == "python3.12"
