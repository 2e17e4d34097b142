import gzip
import json
import tarfile

import pytest
from harness import SAMPLES, analyze, causes, events, run


def xid(code, prefix=""):
    return f"{prefix}NVRM: Xid (PCI:0000:03:00): {code}, pid=7, name=python, Ch 00000008\n"


def test_a_line_far_into_a_file_keeps_its_number_and_neighbours():
    filler = "".join(f"step {n} loss 0.1\n" for n in range(200_000))
    [event] = events(filler + xid(43) + filler, "xid")
    assert event["where"]["line"] == 200_001
    assert event["lines_before"][-1] == "step 199999 loss 0.1"
    assert event["lines_after"][0] == "step 0 loss 0.1"


@pytest.mark.parametrize("packing", ["plain", "gzip", "cut gzip", "tar"])
def test_reading_ahead_changes_nothing(packing, tmp_path):
    log = "".join(xid(43, f"[{n}.000001] ") if n % 9000 == 0 else f"step {n} loss 0.1\r\n" for n in range(200_000))
    path = tmp_path / "log"
    path.write_bytes(gzip.compress(log.encode(), 1) if "gzip" in packing else log.encode())
    if packing == "cut gzip":
        path.write_bytes(path.read_bytes()[:-1000])
    if packing == "tar":
        path = tmp_path / "logs.tar"
        with tarfile.open(path, "w") as archive:
            for member in ("first", "second"):
                archive.add(tmp_path / "log", member)
    alone, ahead = (run("analyze", "--format", "events", "--jobs", jobs, path).stdout for jobs in ("1", "2"))
    assert alone == ahead
    assert analyze(path, "--jobs", "2")["xids"] == [{"code": 43, "count": 23}]


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_long_packed_log_keeps_every_line(jobs, tmp_path):
    chatter = f"{'step ' * 40}\n" * 5000
    path = tmp_path / "log.gz"
    path.write_bytes(gzip.compress("".join(chatter + xid(code) for code in range(1, 13)).encode(), 1))
    records = map(json.loads, run("analyze", "--format", "events", "--jobs", jobs, path).stdout.splitlines())
    lines = [record["where"]["line"] for record in records if record.get("kind") == "xid"]
    assert lines == [5001 * code for code in range(1, 13)]
    assert analyze(path)["inputs"][0]["problems"] == []


def test_the_triggers_are_listed_one_a_line():
    triggers = run("rules", "triggers").stdout.splitlines()
    assert len(triggers) > 100
    # To grep, an empty one would match every line.
    assert all(triggers)


def test_a_flood_folds_into_one_event_for_each_burst():
    burst = [100 + n / 1000 for n in range(5000)]
    log = "".join(xid(45, f"[{time:.6f}] ") for time in burst + [time + 7200 for time in burst])
    assert [event["count"] for event in events(log, "xid")] == [5000, 5000]


def test_a_log_pasted_twice_counts_once():
    log = xid(43, "[  100.000001] ") + xid(43, "[ 5000.000001] ")
    assert analyze(log + log)["xids"] == [{"code": 43, "count": 2}]


def test_equal_lines_of_two_hosts_count_twice():
    log = xid(43, "Mar 05 10:00:00 n1 kernel: ") + xid(43, "Mar 05 10:00:00 n2 kernel: ")
    report = analyze(log)
    assert report["xids"] == [{"code": 43, "count": 2}]
    assert report["diagnoses"][0]["hosts"] == ["n1", "n2"]


def test_a_stamp_that_jumps_back_starts_a_boot():
    log = xid(43, "[ 9000.000001] ") + xid(31, "[   20.000001] ")
    assert [event["origin"].get("earlier_boot", False) for event in events(log, "xid")] == [True, False]


def test_the_last_of_endless_distinct_events_survives():
    noise = "".join(f"NVRM: nvAssertFailedNoLog: Assertion failed: x == {n} @ a.c:1\n" for n in range(60_000))
    report = analyze(noise + xid(79))
    assert report["diagnoses"][0]["cause"] == "hardware.gpu-lost"
    assert any("too many" in problem for problem in report["inputs"][0]["problems"])


def test_prose_and_source_code_that_mention_an_error_are_not_that_error():
    message = "Failed to initialize NVML: Driver/library version mismatch"
    assert causes(f"{message}\n") == ["driver.version-mismatch"]
    for line in (
        f"If you get {message}, reboot.",
        f"The error `{message}` has many causes.",
        f'raise OSError("{message}")',
        f"| {message} | reboot |",
    ):
        assert causes(line + "\n") == [], line


def test_an_event_file_gives_the_same_report(tmp_path):
    for sample in (SAMPLES / "nvidia-bug-report.log.gz", *sorted((SAMPLES / "pytorch").glob("*.*g"))):
        run("analyze", sample, "-o", tmp_path / "saved.jsonl")
        assert analyze(tmp_path / "saved.jsonl") == analyze(sample), sample


def test_event_files_of_two_hosts_can_be_concatenated():
    saved = "".join(run("analyze", "--format", "events", "--host", host, stdin=xid(79)).stdout for host in ("n1", "n2"))
    report = analyze(saved)
    assert report["diagnoses"][0]["hosts"] == ["n1", "n2"]
    assert [entry["path"] for entry in report["inputs"]] == ["n1:stdin", "n2:stdin"]


def test_a_cut_event_file_keeps_what_it_has():
    saved = run("analyze", "--format", "events", stdin=xid(79)).stdout
    report = analyze(saved[:-40])
    assert report["diagnoses"][0]["cause"] == "hardware.gpu-lost"
    assert any("cut off" in problem for entry in report["inputs"] for problem in entry["problems"])


def test_a_user_name_far_from_the_evidence_is_hidden_in_it():
    log = "loading /home/quillon/data\n" + "step\n" * 1000 + xid(43).replace("python", "quillon")
    assert "quillon" in run("analyze", stdin=log).stdout
    assert "quillon" not in run("analyze", "--redact", stdin=log).stdout


def report_section(title, text):
    return f"\n{'_' * 44}\n\n{title}\n\n{text}"


def test_only_the_stale_sections_of_a_report_are_passed_over():
    chatter = "  cc -c nv.c -o nv.o\n" * 30_000
    stale = report_section("*** /var/log/nvidia-installer.log", chatter + xid(13) + chatter)
    report = stale + report_section("dmesg:", xid(43) + chatter) + stale + report_section("dmesg:", xid(31) + chatter)
    assert [event["fields"]["code"] for event in events(report, "xid")] == ["43", "31"]


def test_a_traceback_outlasts_the_bursts_of_other_ranks():
    start = '[rank0]: Traceback (most recent call last):\n[rank0]:   File "train.py", line 9, in <module>\n'
    burst = "".join(f"[rank{rank}]: loading shard\n" * 50 for rank in range(1, 64))
    [event] = events("x\n" * 900 + start + burst + "[rank0]: ValueError: bad shape\n", "exception")
    assert [frame["file"] for frame in event["stack"]] == ["train.py"]


def two_kernel_logs(folder, first, second):
    (folder / first).write_text("[  90.000001] NVRM: Xid (PCI:0000:03:00): 79, GPU has fallen off the bus.\n")
    (folder / second).write_text(xid(31, "[  91.000001] "))
    return folder


def hosts_blamed(source):
    return {host for found in analyze(source)["diagnoses"] for host in found["hosts"]}


def test_paths_tell_the_plain_dmesg_of_two_nodes_apart(tmp_path):
    assert hosts_blamed(two_kernel_logs(tmp_path, "node07.dmesg", "node08.dmesg")) == {"node07", "node08"}


def test_two_runs_are_not_two_hosts(tmp_path):
    assert hosts_blamed(two_kernel_logs(tmp_path, "run-a1.dmesg", "run-a2.dmesg")) == set()


def test_paths_name_no_host_that_the_job_spells_otherwise(tmp_path):
    (tmp_path / "job.log").write_text("bluefin:41:48 [0] NCCL INFO Bootstrap : Using eth0:10.0.0.2<0>\n")
    assert "node07" not in hosts_blamed(two_kernel_logs(tmp_path, "node07.dmesg", "node08.dmesg"))
