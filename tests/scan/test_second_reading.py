"""A lone wrapped line is known by the message that it makes together with the next."""

import pytest
from harness import analyze, causes, events
from saved_logs import wrapped

CABLES = "NVRM: GPU 0000:21:00.0: GPU does not have the necessary power cables connected.\n"


def problems(log):
    return " ".join(analyze(log)["inputs"][0]["problems"])


@pytest.mark.parametrize("width", range(60, len(CABLES) - 1))
def test_one_message_wrapped_at_any_column(width):
    assert causes(wrapped(width)(CABLES)) == causes(CABLES) == ["hardware.power-thermal"]


def test_the_joining_is_told_and_keeps_the_numbers_of_lines():
    log = wrapped(73)(f"start\n{CABLES}NVRM: Xid (PCI:0000:21:00): 43, Ch 00000008\n")
    assert "seems wrapped at column 73" in problems(log)
    assert events(log, "xid")[0]["where"]["line"] == 4


@pytest.mark.parametrize(
    "log",
    [
        CABLES + "done\n",
        CABLES[:73] + "\nanother line\n",
        "W1118 23:21:58.345000 2683 torch/distributed/elastic/multiprocessing/api.py:897] "
        "Sending process 2688 closing signal SIGTERM\nTraceback (most recent call last):\n",
    ],
)
def test_lines_that_make_no_new_message_stay_apart(log):
    assert "wrapped" not in problems(log)
