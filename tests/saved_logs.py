"""The samples as texts, to be saved in one way or another."""

import gzip

from harness import SAMPLES, analyze

LARGEST_SAMPLE = 400_000


def read_logs():
    """The samples that are plain text, apart from JSON documents, which are read as whole files."""
    logs = {}
    for path in sorted(SAMPLES.rglob("*")):
        if path.is_file() and path.suffix in (".log", ".txt", ".out", ".gz"):
            data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
            if len(data) <= LARGEST_SAMPLE and b"\0" not in data:
                logs[str(path.relative_to(SAMPLES))] = data.decode(errors="replace")
    return logs


LOGS = read_logs()
# For the ways of saving that are too many to try on every sample.
FEW_LOGS = [
    "distributed/gloo-one-rank-sleeps.log",
    "errors/cuda-in-worker.log",
    "kernel/hung-on-nfs.log",
    "pytorch/bad-pointer-in-backward.gdb.txt",
    "pytorch/segfault-on-backward-thread.txt",
]


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


def wrapped(width, copy=lambda row: row):
    return each_line(lambda line: "\n".join(copy(line[at : at + width]) for at in range(0, len(line) or 1, width)))


def numbered(text):
    return "".join(f"{number}:{line}" for number, line in enumerate(text.splitlines(True), 7))


def error_record(text):
    first, rest = text.split("\n", 1)
    return (
        f"python : {first}\nAt line:1 char:1\n+ python train.py > log.txt 2>&1\n+ ~~~~~~~~~~~~~~~\n"
        "    + CategoryInfo          : NotSpecified: (:String) [], RemoteException\n"
        f"    + FullyQualifiedErrorId : NativeCommandError\n \n{rest}"
    )


def paged(width):
    return each_line(lambda line: line if len(line) <= width else line[: width - 1] + ">")


def _diagnoses_in(report):
    return [(found["cause"], found["confidence"], found["ranks"]) for found in report["diagnoses"]]


def diagnoses(source):
    return _diagnoses_in(analyze(source))


def verdict(data):
    report = analyze(data)
    return _diagnoses_in(report), report["xids"]
