import gzip

import pytest
from harness import SAMPLES, analyze, causes, events, text_report

REPORT = SAMPLES / "nvidia-bug-report.log.gz"
RULE = "_" * 44
XID_79 = "NVRM: Xid (PCI:0000:41:00): 79, GPU has fallen off the bus."
BANNER = "NVRM: loading NVIDIA UNIX x86_64 Kernel Module  550.120  Fri Sep 13 10:10:01 UTC 2024"


def bug_report(*sections, date="Mon Oct 14 13:40:02 UTC 2024"):
    header = f"Start of NVIDIA bug report log file.\n\nDate: {date}\nuname: Linux box 6.8.0 #1 SMP x86_64"
    return "".join(f"{RULE}\n\n{s}\n\n" for s in (header, *sections, "End of NVIDIA bug report log file."))


def scan(*lines):
    return "\n".join(("Scanning kernel log files for NVIDIA kernel messages:\n", *lines))


def test_a_cascade_is_one_incident_on_one_gpu():
    report = analyze(REPORT)
    first = report["diagnoses"][0]
    assert (first["cause"], first["gpus"], first["hosts"]) == ("hardware.gpu-lost", ["0000:41:00.0"], ["trainbox"])
    assert {diagnosis["incident"] for diagnosis in report["diagnoses"]} == {first["incident"]}


def test_each_kernel_line_counts_once_over_all_its_copies():
    assert {xid["code"]: xid["count"] for xid in analyze(REPORT)["xids"]} == {45: 6, 79: 1, 119: 1}


def test_system_summary():
    system = analyze(REPORT)["system"]
    assert system["driver"] == "550.120"
    assert [gpu["pci"] for gpu in system["gpus"]] == ["0000:21:00.0", "0000:41:00.0"]
    facts = {event["fields"]["name"]: event["fields"]["value"] for event in events(REPORT, "fact")}
    assert facts["board"] == "Example WRX80 Workstation"
    assert facts["bios"] == "1302 (05/21/2024)"
    assert facts["driver_flavour"] == "proprietary"
    assert facts["microcode"] == "0xa008205"


def test_evidence_lines_count_in_the_unpacked_text():
    lines = gzip.decompress(REPORT.read_bytes()).decode().splitlines()
    evidence = analyze(REPORT)["diagnoses"][0]["evidence"][0]
    assert lines[evidence["line"] - 1] == evidence["text"]


def test_a_mismatch_of_an_earlier_boot_is_a_note():
    report = analyze(REPORT)
    assert "driver.version-mismatch" not in [diagnosis["cause"] for diagnosis in report["diagnoses"]]
    assert any("550.107.02" in note["title"] for note in report["notes"])


def test_an_incident_of_an_earlier_boot_stays_for_some_weeks():
    log = scan("  journalctl -b -1:", f"Oct 12 10:00:00 box kernel: {XID_79}")
    assert causes(bug_report(log))[0] == "hardware.gpu-lost"
    assert "earlier boot, 2 days before" in text_report(bug_report(log))
    much_later = analyze(bug_report(log, date="Mon Dec 30 13:40:02 UTC 2024"))
    assert much_later["diagnoses"] == []
    assert much_later["xids"] == [{"code": 79, "count": 1}]


def test_a_log_with_no_kernel_stamps_restarts_where_the_driver_loads():
    lines = (f"2024-10-13T10:00:00+00:00 box kernel: {XID_79}", f"2024-10-13T10:20:00+00:00 box kernel: {BANNER}")
    [xid] = events(bug_report(scan("  /var/log/kern.log:", *lines)), "xid")
    assert xid["origin"]["earlier_boot"]


def test_kernel_lines_that_the_installer_log_quotes_are_stale():
    quoted = f"*** /var/log/nvidia-installer.log\n-> Kernel messages:\n[  90.000001] {XID_79}"
    assert analyze(bug_report(quoted))["xids"] == []
    assert analyze(bug_report(f"dmesg:\n\n[  90.000001] {XID_79}"))["xids"] != []


@pytest.mark.parametrize(("ending", "is_rule"), [("", True), (" ", True), ("\t", True), ("_", False), (" x", False)])
def test_only_a_ruled_line_starts_or_ends_a_stale_section(ending, is_rule):
    chatter = "  cc -c nv.c -o nv.o\n" * 300
    start = f"{chatter}{RULE}{ending}\n\n*** /var/log/nvidia-installer.log\n{chatter}{XID_79}\n{chatter}"
    end = f"{RULE}\n\n*** /var/log/nvidia-installer.log\n{chatter}{RULE}{ending}\n\ndmesg:\n{XID_79}\n{chatter}"
    assert bool(events(start, "xid")) != is_rule
    assert bool(events(end, "xid")) == is_rule


def test_a_crash_of_the_x_server_is_read_in_its_stale_log():
    chatter = "[  20.101] (EE) NVIDIA(0): Failed to query a display\n" * 300
    crash = (
        "[  21.350] (EE) Backtrace:\n"
        "[  21.351] (EE) 0: /usr/lib/xorg/Xorg (OsLookupColor+0x13c) [0x55d0c0a1]\n"
        "[  21.351] (EE) 1: /usr/lib/xorg/modules/drivers/nvidia_drv.so (nvidiaAddDrawableHandler+0x4a1) [0x7f10a2b3]\n"
        "[  21.352] (EE) Caught signal 11 (Segmentation fault). Server aborting\n"
    )
    [event] = events(bug_report(f"*** /var/log/Xorg.0.log\n{chatter}{crash}{chatter}"), "xorg.crash")
    assert [frame["module"].rpartition("/")[2] for frame in event["stack"]] == ["Xorg", "nvidia_drv.so"]


def test_a_failed_build_counts_only_while_no_driver_is_loaded():
    build = (
        "*** /var/lib/dkms/nvidia/535.54.03/build/make.log\nDKMS make.log for nvidia-535.54.03 for kernel 6.8.0 (x86_64)\n"
        "nv.c:10:1: error: implicit declaration of function 'follow_pfn'\nmake: *** [Makefile:82: modules] Error 2"
    )
    no_driver = (
        "/usr/bin/nvidia-smi --query\n\nNVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver."
    )
    assert "follow_pfn" in analyze(bug_report(build, no_driver))["diagnoses"][0]["explanation"]
    assert causes(bug_report(build, f"dmesg:\n\n[    5.000001] {BANNER}")) == []


def test_a_report_that_was_cut_short_says_so_and_keeps_its_diagnosis():
    report = analyze(REPORT.read_bytes()[:-300])
    assert report["diagnoses"][0]["cause"] == "hardware.gpu-lost"
    assert any("closing line" in problem for problem in report["inputs"][0]["problems"])


def test_the_installed_driver_is_named_when_none_is_loaded():
    profiles = "*** /usr/share/nvidia/nvidia-application-profiles-535.54.03-rc\n{}"
    xorg = (
        "*** /var/log/Xorg.0.log\n[     4.100] (II) NVIDIA dlloader X Driver  535.54.03  Tue Jun  6 22:00:00 UTC 2023"
    )
    for section in (profiles, xorg):
        assert analyze(bug_report(section))["system"]["driver"] == "535.54.03"
        assert analyze(bug_report(scan(BANNER), section))["system"]["driver"] == "550.120"


def test_firmware_that_failed_to_start_only_in_an_earlier_boot_is_past():
    failure = [
        f"[    9.100000] {BANNER}",
        "[ 3000.100000] NVRM: RmInitAdapter: Cannot initialize GSP firmware RM",
        "[ 3000.200000] NVRM: GPU 0000:41:00.0: RmInitAdapter failed! (0x62:0x65:1600)",
    ]
    assert causes("\n".join(failure))[0] == "driver.firmware"
    assert causes("\n".join([*failure, f"[    8.100000] {BANNER}"])) == []


def test_a_mildly_warm_laptop_that_flags_heat_is_no_fault():
    gpu = (
        "/usr/bin/nvidia-smi --query\nGPU 00000000:41:00.0\nProduct Name : NVIDIA GeForce RTX 4060 Laptop GPU\n"
        "Clocks Event Reasons\nSW Thermal Slowdown : Active\nGPU Current Temp : {} C"
    )
    assert causes(bug_report(gpu.format(63))) == []
    assert causes(bug_report(gpu.format(87))) == ["hardware.power-thermal"]
