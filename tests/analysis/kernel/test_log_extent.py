"""Whether a kernel log is whole goes by its records, and not by the lines that a layout spends on them."""

import json

import pytest
from harness import analyze, run

RULE = """
[[rule]]
id = "extent"
line = 'widget broke'
cause = "platform.storage"
strength = "likely"
title = "{log}"
"""


def export(entry):
    return "".join(f"{name}={value}\n" for name, value in entry.items()) + "\n"


@pytest.mark.parametrize("layout", [export, lambda entry: json.dumps(entry, indent=1) + "\n"], ids=["export", "pretty"])
@pytest.mark.parametrize(("records", "extent"), [(30, "excerpt"), (400, "whole")])
def test_a_journal_with_many_fields(layout, records, extent, tmp_path):
    (tmp_path / "site.toml").write_text(RULE)
    fields = {"__REALTIME_TIMESTAMP": "1700000000000000", "_TRANSPORT": "kernel"} | {f"F{n}": "1" for n in range(15)}
    log = "".join(layout(fields | {"MESSAGE": text}) for text in ["widget broke", *["usb 1-1: reset"] * records])
    saved = run("analyze", "--format", "events", "--rules", tmp_path, "-", stdin=log).stdout
    for source in (log, saved):
        assert analyze(source, "--rules", tmp_path)["diagnoses"][0]["title"].lower() == extent
