"""The text of one machine takes under 100 MB, however many processes have come and gone in it."""

import json
import subprocess
import sys

import pytest
from harness import BINARY, analyze, events

pytestmark = pytest.mark.unsanitized

# A child starts with the peak of its parent, so a small process stands between.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=False)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024, file=sys.stderr)
"""
XID = "Dec 25 03:45:26 node07 kernel: NVRM: Xid (PCI:0000:3b:00): 79, pid=4120, name=python, GPU has fallen off the bus.\n"


def traceback(prefix, number, frames=12):
    lines = ["Traceback (most recent call last):"]
    for depth in range(frames):
        lines += [f'  File "/work/models/layer{depth}.py", line {number}, in forward', "    return self.inner(batch)"]
    return "".join(f"{prefix}{line}\n" for line in [*lines, f"KeyError: 'item {number}'"])


def gdb_thread(number, frames):
    lines = [f"Thread {number} (Thread 0x7f00 (LWP {number + 1000})):"]
    lines += [f"#{n}  0x00007f00{number:04x}{n:04x} in f{number}_{n} () from /work/libops.so" for n in range(frames)]
    return "\n".join(lines) + "\n"


LOGS = {
    "a service that restarts": (15_000, lambda n: traceback(f"Dec 25 03:45:26 node07 python[{n}]: ", n)),
    "workers that come and go": (15_000, lambda n: traceback(f"(Worker pid={n}) ", n)),
    "their progress bars": (60_000, lambda n: f"(Worker pid={n}) Epoch 1: 50%|#####     | 5/10 [01:00<02:10]\n"),
    "a dump of deep threads": (3000, lambda n: gdb_thread(3000 - n, 100)),
}


@pytest.mark.parametrize("name", LOGS)
def test_peak_memory(name, tmp_path):
    count, make_part = LOGS[name]
    (tmp_path / "log").write_text("".join(map(make_part, range(count))) + XID)
    command = [sys.executable, "-c", MEASURE, BINARY, "analyze", "--format", "json", tmp_path / "log"]
    done = subprocess.run(command, capture_output=True, check=True, timeout=300)
    assert json.loads(done.stdout)["xids"] == [{"code": 79, "count": 1}]
    assert int(done.stderr) < 100_000_000


def logins(count):
    return "".join(f"Dec 25 03:45:26 node07 sshd[{n}]: chdir to /home/ada/ failed\n" for n in range(count))


def test_the_many_programs_of_a_system_log_are_no_problem():
    assert analyze(logins(70_000))["inputs"][0]["problems"] == []


@pytest.mark.parametrize(("workers", "is_told"), [(8000, False), (9000, True)])
def test_workers_that_are_forgotten_are_a_problem(workers, is_told):
    log = "".join(f"(Worker pid={n}) reading /home/ada/data\n" for n in range(workers))
    assert any("with no rank" in problem for problem in analyze(log)["inputs"][0]["problems"]) == is_told


@pytest.mark.parametrize("prefix", ["[rank3]: ", "(Worker pid=1) "])
def test_a_stack_dump_is_kept_while_thousands_of_other_writers_pass(prefix):
    dump = "".join(f"{prefix}{line}\n" for line in gdb_thread(1, 3).splitlines())
    [thread] = events(dump + logins(10_000), "stack")
    assert [frame["function"] for frame in thread["stack"]] == ["f1_0", "f1_1", "f1_2"]


def test_the_host_of_a_forgotten_writer_is_still_hidden():
    log = "Dec 25 03:45:25 gandalf cron[7]: chdir to /home/ada/ failed\n" + logins(9000)
    log += XID.replace("name=python", "name=gandalf")
    assert "gandalf" not in json.dumps(analyze(log, "--redact"))
