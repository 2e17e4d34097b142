"""What a screen's edge did to a log is undone or reported, and clean lines are left alone."""

import base64
import json
import random
import subprocess
import textwrap

import pytest
from harness import analyze, events, run, text_report
from saved_logs import LOGS, each_line, paged, verdict, wrapped


def filtered(*command):
    return lambda text: subprocess.check_output(command, input=text.encode()).decode(errors="replace")


def mailed(width, **options):
    return each_line(lambda line: textwrap.fill(line, width, break_on_hyphens=False, **options))


def cut(width):
    return filtered("cut", f"-c-{width}")


def first_cause(report):
    return [found["cause"] for found in report["diagnoses"][:1]]


def findings(text):
    """What was read from each line, without the numbers of the lines."""
    done = run("analyze", "--format", "events", "-", stdin=text)
    records = [record for record in map(json.loads, done.stdout.splitlines()) if "kind" in record]
    return [(record["kind"], record["where"]["text"], record.get("fields")) for record in records]


def problems(text):
    return analyze(text)["inputs"][0]["problems"]


XID = "NVRM: Xid (PCI:0000:3b:00): 79, pid=4121, name=python3, GPU has fallen off the bus."
JOURNAL = f"Mar 04 05:06:07 gpu-node-07.example.org kernel: {XID}\n"
WORKER_ERROR = """\
[rank3]: Traceback (most recent call last):
[rank3]:   File "/home/zoé/données d'été/entraînement du modèle numéro deux/très long/train.py", line 3145, in step
[rank3]: RuntimeError: CUDA error: an illegal memory access was encountered while the kernel was still running
"""


@pytest.mark.parametrize("width", range(60, 108))
@pytest.mark.parametrize("copy", [str, str.rstrip], ids=["spaces kept", "spaces lost"])
def test_a_break_in_any_column_is_mended(width, copy):
    text = WORKER_ERROR + JOURNAL
    assert findings(wrapped(width, copy)(text)) == findings(text)


@pytest.mark.parametrize("width", [66, 72, 76, 80])
def test_a_job_log_that_a_mail_program_wrapped_is_mended(width):
    text = LOGS["distributed/gloo-one-rank-sleeps.log"]
    assert verdict(each_line(lambda line: textwrap.fill(line, width, break_on_hyphens=False))(text)) == verdict(text)


def test_joined_lines_keep_their_numbers():
    [xid] = events(wrapped(80)(WORKER_ERROR + JOURNAL), "xid")
    assert xid["where"]["line"] == 6
    assert analyze(wrapped(80)(WORKER_ERROR + JOURNAL))["inputs"][0]["lines"] == 7


def test_a_line_that_fills_its_row_by_chance_stays_apart():
    full = "    loss = step(model, batch)  # ".ljust(80, "x")
    text = f'{JOURNAL}Traceback (most recent call last):\n  File "a.py", line 3, in f\n{full}\nValueError: bad shape\n'
    assert findings(wrapped(80)(text)) == findings(text)


EQUAL_ROWS = {
    "table": [f"| {n}  NVIDIA H100 {'On' if n % 2 else 'Off':3} | {n * 977} MiB".ljust(79) + "|" for n in range(8)],
    "hex dump": [f"{n * 24:08x}" + "".join(f" {(n * 89 + i * 37) % 256:02x}" for i in range(24)) for n in range(8)],
    "base64": [base64.b64encode(random.Random(n).randbytes(60)).decode() for n in range(8)],
    "progress bar": [f"{n:3}%|{'█' * n:60}| {n}/100 it/s".ljust(80, ".") for n in range(10, 18)],
    "repeated line": ["waiting for the other workers to join the group, will retry after a short pause."] * 8,
    "filled prose": textwrap.wrap("the job ran well for some days and then one of the cards went away; " * 9, 80),
    "objects": [f"{'created':>52} <Node object at 0x7f{n:07}>" for n in range(8)],
}


@pytest.mark.parametrize("kind", EQUAL_ROWS)
def test_rows_of_one_width_are_neither_wrapped_nor_cut(kind):
    rows = EQUAL_ROWS[kind]
    text = "\n".join([*rows, "[ 5.100000] NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus.", *rows])
    [xid] = events(text, "xid")
    assert (xid["lines_before"], xid["lines_after"], problems(text)) == (rows[-2:], rows[:2], [])


@pytest.mark.parametrize("width", range(72, len(JOURNAL) - 1))
def test_a_cut_number_or_name_is_not_read_as_a_whole_one(width):
    text = paged(width)(JOURNAL)
    [whole] = events(JOURNAL, "xid")
    found = events(text, "xid")
    assert len(found) == (width > JOURNAL.index(" pid="))
    for field in ("code", "gpu", "process"):
        assert all(xid["fields"].get(field, "...") in (whole["fields"][field], "...") for xid in found)
    assert all(xid["origin"].get("pid", 4121) == 4121 for xid in found)
    assert f"1 line that a pager cut at column {width}" in problems(text)[0]


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", LOGS)
def test_a_pager_is_noticed_and_makes_up_no_fault(name):
    whole = analyze(LOGS[name])
    for width in (80, 120):
        cut = analyze(paged(width)(LOGS[name]))
        was_cut = max(map(len, LOGS[name].splitlines())) > width
        assert any("a pager cut" in problem for problem in cut["inputs"][0]["problems"]) == was_cut
        assert {xid["code"] for xid in cut["xids"]} <= {xid["code"] for xid in whole["xids"]}
        assert whole["diagnoses"] or not cut["diagnoses"]


def test_the_diagnosis_outlives_a_pager():
    text = paged(110)(JOURNAL) + "lines 1-1/1 (END)\n"
    assert verdict(text)[0] == verdict(JOURNAL)[0]
    assert "save it whole" in problems(text)[0]


def test_what_systemctl_shortened_is_left_out():
    start = "Mar 04 05:06:07 box python[41]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate"
    text = f"{start} 20…6 GiB\nHint: Some lines were ellipsized, use -l to show in full.\n"
    assert [found["cause"] for found in analyze(text)["diagnoses"]] == ["memory.gpu-oom"]
    assert {where for _, where, _ in findings(text)} == {f"{start} ..."}
    assert "journalctl -u" in problems(text)[0]


DAMAGE = {"mail that keeps long words": mailed(72, break_long_words=False), "mail 72": mailed(72)}
for columns in (80, 100, 132, 157, 211):
    DAMAGE |= {
        f"terminal {columns}": wrapped(columns),
        f"mail {columns}": mailed(columns),
        f"fold {columns}": filtered("fold", "-s", f"-w{columns}"),
        f"pager {columns}": paged(columns),
        f"cut {columns}": cut(columns),
    }


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", LOGS)
def test_no_sample_is_misread_in_silence(name):
    whole = first_cause(analyze(LOGS[name]))
    reports = {way: analyze(damage(LOGS[name])) for way, damage in DAMAGE.items()}
    silent = [way for way, report in reports.items() if not report["inputs"][0]["problems"]]
    # One line that lost its end at an unusual column looks like any longest line.
    unseen = {f"cut {width}" for width in (157, 211) if sum(len(line) > width for line in LOGS[name].splitlines()) == 1}
    assert {way for way in silent if first_cause(reports[way]) != whole} <= unseen


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", LOGS)
def test_no_excerpt_of_a_clean_sample_is_joined_or_doubted(name, tmp_path):
    lines = LOGS[name].splitlines(keepends=True)
    chance = random.Random(name)
    excerpts = [lines] + [lines[chance.randrange(len(lines)) :][: chance.choice((2, 4, 8, 30))] for _ in range(40)]
    for number, excerpt in enumerate(excerpts):
        (tmp_path / f"{number}.log").write_text("".join(excerpt) + "\nValueError: the end\n")
    assert [found for found in analyze(tmp_path)["inputs"] if found["problems"]] == []
    stripped = {line.strip() for line in lines}
    assert [where for _, where, _ in findings(LOGS[name]) if not any(where.strip() in line for line in stripped)] == []


STACK = """\
Fatal Python error: Segmentation fault

Current thread 0x00007f3a5c1ff740 (most recent call first):
  File "/srv/envs/vision/lib/python3.12/site-packages/torch/autograd/graph.py", line 825 in _engine_run_backward
  File "/srv/envs/vision/lib/python3.12/site-packages/torch/autograd/__init__.py", line 347 in backward
  File "/srv/envs/vision/lib/python3.12/site-packages/torch/_tensor.py", line 581 in backward
  File "/srv/projects/segmentation/experiments/winter/train_large.py", line 90 in train_one_epoch
"""


@pytest.mark.parametrize("width", [72, 76, 80])
@pytest.mark.parametrize("way", ["mail", "fold"])
def test_a_stack_that_was_wrapped_between_words_is_mended_and_reported(width, way):
    text = (mailed(width) if way == "mail" else filtered("fold", "-s", f"-w{width}"))(STACK)
    [whole], [mended] = events(STACK, "stack"), events(text, "stack")
    assert [frame | {"input_line": 0} for frame in mended["stack"]] == [
        frame | {"input_line": 0} for frame in whole["stack"]
    ]
    assert "wrapped between words" in problems(text)[0]


KERNEL = """\
[ 811.201934] NVRM: GPU at PCI:0000:3b:00: GPU-6f1c0d52-83aa-41be-9c07-d2e5b3f4a618
[ 811.201950] NVRM: Xid (PCI:0000:3b:00): 79, pid=4121, name=python3, GPU has fallen off the bus.
[ 811.202113] pcieport 0000:3a:00.0: AER: Uncorrected (Fatal) error message received from the root port
"""
PROSE = (
    "Our machine stops every few hours, and neither another driver nor another slot has made any difference to that.\n"
)


@pytest.mark.parametrize("damage", [wrapped(80), wrapped(73), mailed(72)], ids=["80", "73", "mail"])
def test_kernel_lines_are_mended_among_prose_that_is_not_wrapped(damage):
    assert findings(PROSE + damage(KERNEL) + PROSE) == findings(PROSE + KERNEL + PROSE)


def test_a_lone_break_is_reported_only_where_its_column_is_a_guess():
    assert findings(wrapped(70)(JOURNAL)) == findings(JOURNAL)
    assert "seems wrapped at column 70" in problems(wrapped(70)(JOURNAL))[0]
    assert findings(wrapped(120)(JOURNAL)) == findings(JOURNAL)
    assert problems(wrapped(120)(JOURNAL)) == []


STAMP = "2026-03-04 05:06:07,089 INFO"
NAMES = ["train", "eval", "model", "data", "utils", "config", "encoder", "results", "cache", "vision"]


def is_left_alone(lines):
    """No problem is listed, and the last lines are neither joined nor shortened."""
    text = "".join(line + "\n" for line in lines)
    [xid] = events(f"{text}NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus.\n", "xid")
    return problems(text) == [] and xid["lines_before"] == lines[-2:]


def random_name(chance, length, letters="abcdefghijklmnopqrstuvwxyz0123456789_-"):
    return "".join(chance.choices(letters, k=length))


def random_path(chance):
    return "/".join(chance.choices(NAMES, k=chance.randint(6, 10)))


CLEAN_LINES = {
    "floats": lambda c, n: f"Epoch: {n // 20}, Step: {n}, Loss: {c.random() * 3}, Accuracy: {c.random()}",
    "floats of two loops": lambda c, n: f"{STAMP} {c.choice(NAMES)} step {n} reward {c.gauss(0, 9)} loss {c.random()}",
    "epochs": lambda c, n: (
        f"469/469 - {c.randint(2, 14)}s - loss: {c.random():.4f} - val_loss: {c.random() * 11:.4f}"
        f" - {c.randint(2, 14)}s/epoch - {c.randint(4, 30)}ms/step"
    ),
    "temporary names": lambda c, n: f"{STAMP} wrote the compiled kernel to /tmp/tmp{random_name(c, 8)}/main.so",
    "base64 tokens": lambda c, n: f"{STAMP} uploaded part {n:04} tag {base64.b64encode(c.randbytes(24)).decode()}",
    "checksums": lambda c, n: f"{c.randbytes(32).hex()}  /{c.choice(NAMES)}/{c.choice(NAMES)}_{n}.bin",
    "absolute paths": lambda c, n: f"/{random_path(c)}/{n}.jpg",
    "relative paths": lambda c, n: f"{random_path(c)}/{n}.jpg",
    "test results": lambda c, n: f"tests/{random_path(c)[:50]}.py::test_{n} PASSED".ljust(74) + f"[{n:3}%]",
    "disk usage": lambda c, n: f"{c.random() * 99:.1f}{c.choice('KMG')}\t./{random_path(c)}",
    "search results": lambda c, n: f"src/{random_path(c)}.py:{n}:    {c.choice(NAMES)} = {c.choice(NAMES)}(size={n})",
    "ruled table": lambda c, n: f"| {c.choice(NAMES):30} | {c.random():<27.3} |" if n % 2 else "-" * 64,
    "one message and a print": lambda c, n: (
        f"val_loss {c.random():.4f}" if n % 2 else f"{STAMP} running the evaluation on the whole of the validation set"
    ),
    "messages that end alike and a print": lambda c, n: (
        f"{c.choice(NAMES)} {c.random():.3f}"
        if n % 2
        else f"{STAMP} results on the {c.choice(NAMES)} split at {n} steps"
    ),
    "steps and some prints": lambda c, n: (
        f"{STAMP} step {n} loss {c.random()} accuracy {c.random()}" if n % 3 else f"saved {c.choice(NAMES)}"
    ),
}


@pytest.mark.parametrize("kind", CLEAN_LINES)
def test_a_clean_log_of_one_kind_of_line_is_left_alone(kind, tmp_path):
    for seed in range(40):
        chance = random.Random(seed)
        lines = [CLEAN_LINES[kind](chance, n) for n in range((6, 12, 30, 100)[seed % 4])]
        (tmp_path / f"{seed}.log").write_text("\n".join(lines) + "\n")
    assert [found for found in analyze(tmp_path)["inputs"] if found["problems"]] == []
    assert is_left_alone(lines)


@pytest.mark.parametrize("message", ["loading the weights from /data/ckpt/last", "reading /data/" + "shard/" * 9 + "x"])
@pytest.mark.parametrize("printed", ["loaded 291 tensors", "12000 samples", "done"])
def test_plain_output_after_the_widest_line_is_not_its_rest(message, printed):
    assert is_left_alone([f"{STAMP} {message}", printed])
    assert problems(f"{STAMP} {message}\n{printed}\n{STAMP} ready\n") == []


@pytest.mark.parametrize(
    "prompt", ["al@box:~$", "(base) al@gpu-1:~/x$ ls", "[root@n1 ~]# ls", "root@3fa2:/srv# ls", "al@mac ~ %", "sh-5.1$"]
)
@pytest.mark.parametrize("width", [80, 103])
def test_a_prompt_is_not_the_rest_of_a_kernel_line(prompt, width):
    assert is_left_alone(["[   12.445678] NVRM: loading the module, built at ".ljust(width, "1"), prompt])


def test_it_does_not_matter_where_in_a_line_the_sample_ends(tmp_path):
    sample_bytes = 32 * 1024
    widest = f"{STAMP} run2026 follows the last ".ljust(90, "x") + "run\n"
    short = f"{STAMP} step done\n"
    for seen in range(1, 12):
        room = sample_bytes - seen - len(widest)
        start = "\n" * (room % len(short)) + short * (room // len(short))
        (tmp_path / f"{seen}.log").write_text(start + widest + short * 3)
    assert [found for found in analyze(tmp_path)["inputs"] if found["problems"]] == []


def test_a_cut_with_no_mark_is_reported_and_makes_up_no_number():
    stamp = "Mar 04 05:06:07 gpu-node-07.example.org kernel: "
    text = "".join(stamp + line[14:] for line in KERNEL.splitlines(keepends=True))
    [problem] = problems(cut(80)(text))
    assert "3 lines" in problem and "cut at column 80" in problem and "COMMAND > FILE" in problem
    assert cut(80)(text).splitlines()[1].endswith("79, ")
    assert analyze(cut(77)(text))["xids"] == []


LOOK_CUT = {
    "progress bar": [
        f"Epoch {n}: {n}%|{'#' * n:40}| {n}/100 [00:{n}<?, ?it/s]step {'x' * n}"[:80] for n in range(10, 30)
    ],
    "right-aligned table": [f"{'aten::' + 'm' * n:50}{n**5:14}us{n**3:14}" for n in range(1, 12)],
    "one line with other numbers": [
        f"[{n}.000000] usb 1-{n % 9}: device descriptor read failed".ljust(79, "e") + "d" for n in range(10, 30)
    ],
    "whole sentences": [f"[1.5] {'ab ' * n}".ljust(74, "w") + " done." for n in range(12, 22)],
    "filled prose": textwrap.wrap(" ".join(random.Random(1).choices(PROSE.split(), k=900)), 80),
}


@pytest.mark.parametrize("kind", LOOK_CUT)
def test_lines_that_end_in_one_column_for_a_reason_are_not_cut(kind):
    assert max(map(len, LOOK_CUT[kind])) == 80
    assert problems("\n".join(LOOK_CUT[kind])) == []


def test_nothing_that_rests_on_cut_lines_is_certain(tmp_path):
    def confidence(source):
        return analyze(source)["diagnoses"][0]["confidence"]

    whole = LOGS["errors/out-of-memory.log"]
    assert confidence(whole) == confidence(mailed(72)(whole)) == "certain"
    assert confidence(paged(100)(whole)) == "likely"
    assert confidence(run("analyze", "--format", "events", "-", stdin=paged(100)(whole)).stdout) == "likely"
    (tmp_path / "job.log").write_text(whole)
    (tmp_path / "dmesg").write_text(paged(80)(LOGS["kernel/healthy-desktop.log"]))
    assert confidence(tmp_path) == "certain"


@pytest.mark.parametrize("damage", [paged(80), cut(80), mailed(72)], ids=["pager", "cut", "mail"])
def test_no_fault_in_broken_lines_is_no_clean_bill(damage):
    healthy = LOGS["kernel/healthy-desktop.log"]
    assert verdict(damage(healthy))[0] == []
    assert text_report(damage(healthy)).startswith("No fault found, but part of the input could not be read")
    assert "could not be read" not in text_report(healthy)


GLOO = "[rank1]: RuntimeError: [/build/third_party/gloo/gloo/transport/tcp/pair.cc:553] Connection closed by peer at once\n"


@pytest.mark.parametrize("width", [GLOO.index("sed by"), GLOO.index("by peer")], ids=["in a word", "after a space"])
def test_one_break_is_enough_in_a_line_that_tells_of_trouble(width):
    assert findings(wrapped(width)(GLOO)) == findings(GLOO)
    assert "seems wrapped" in problems(wrapped(width)(GLOO))[0]


@pytest.mark.parametrize("below", ["srun: error: n1: task 1: Exited", "terminate called recursively", "Killed"])
def test_what_follows_such_a_line_is_not_its_rest(below):
    assert is_left_alone([GLOO.rstrip(), below])
    assert problems(GLOO + below) == []


def test_a_break_within_backquotes_is_mended():
    line = "/src/cuda/Loss.cu:242: nll_loss_kernel: block: [0,0,0], thread: [{},0,0] Assertion `t >= 0 && t < classes` failed.\n"
    text = "".join(map(line.format, range(4)))
    assert findings(wrapped(line.index("sses"))(text)) == findings(text)
    assert is_left_alone(
        ["    frame #0: 0x00007ffff0d8c331 libtorch_cpu.so`at::native::add(int)", "libtorch_cpu.so`add:"]
    )


def test_the_mark_of_a_pager_pairs_with_no_progress_bar():
    line = f"  0%|{' ' * 40}| 0/500 [00:00<?, ?it/s]loading the weights of the model from the folder of checkpoints\n"
    assert "a pager cut at column 101" in problems(paged(101)(line))[0]
    assert problems(line.rstrip() + " <Model [3]>\n") == []


def test_a_mark_that_closes_a_bracket_counts_in_a_line_that_tells_of_trouble():
    def line(message):
        return f"3fa2:1203:1227 [0] misc/socket.cc:480 NCCL {message} ".ljust(86, "x") + " 10.0.0.2<38847> at once\n"

    assert "a pager cut at column 100" in problems(paged(100)(line("WARN Connect")))[0]
    assert problems(line("INFO Using")[:99] + ">\n") == []
