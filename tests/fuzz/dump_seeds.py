"""Small seeds for the fuzz targets that read dumps."""

import json
import lzma
import pickle
import struct
import tempfile
from pathlib import Path

from harness import SAMPLES

from process import core_writer as writer
from symbols import crashes

CODE, STACK = 0x7F0000010000, 0x7FFC00000000
SIGSEGV, SIGABRT, NOT_MAPPED = 11, 6, 1
IDENTITY_NOTE, AUXILIARY_NOTE = 3, 6
ENTRY_POINT, PROGRAM_PATH, VDSO = 9, 31, 33

PYTHON_START = 0x10000
# By minor version: the offsets of the fields that python_memory() names, in its order.
PYTHON_OFFSETS = {
    8: (32, 8, 176, 24, 24, 32, 104, 104, 112, 120, 48),
    9: (32, 8, 176, 24, 24, 32, 104, 104, 112, 120, 48),
    10: (32, 8, 176, 24, 24, 32, 96, 104, 112, 120, 48),
    11: (40, 16, 152, 56, 48, 32, 56, 112, 120, 136, 48),
    12: (40, 72, 136, 56, 8, 0, 56, 112, 120, 136, 40),
    13: (600, 72, 136, 56, 8, 0, 56, 112, 120, 136, 40),
}
# Where 3.13 states the same offsets.
PYTHON_STATED_AT = (40, 72, 192, 184, 232, 240, 248, 280, 288, 304, 560)


def recorder():
    def entry(seq, name, state):
        return {
            "record_id": seq,
            "process_group": ("0", "default_pg"),
            "collective_seq_id": seq,
            "p2p_seq_id": 1,
            "is_p2p": "->" in name,
            "profiling_name": name,
            "state": state,
            "retired": state == "completed",
            "time_created_ns": 1_700_000_000_000_000_000 + seq,
            "timeout_ms": 600_000,
            "duration_ms": 0.5,
            "input_sizes": [[4, 1024]],
            "input_dtypes": ["Float"],
            "frames": [{"name": "step", "filename": "train.py", "line": 40}],
        }

    for last in ("nccl:all_reduce", "nccl:send 1->2", "gloo:barrier"):
        entries = [entry(7, "nccl:broadcast", "completed"), entry(8, last, "scheduled")]
        dump = {"version": "2.4", "pg_config": {"0": {"ranks": "[0, 1, 2]"}}, "entries": entries}
        yield json.dumps(dump).encode()
        yield from (pickle.dumps(dump, protocol) for protocol in range(2, 6))


def core():
    environment = b"\0CUDA_LAUNCH_BLOCKING=1\0/bin/job\0"
    stack = writer.words(STACK + 16, CODE + 0x240, 0, 0, 0, CODE + 0x280).ljust(64, b"\0") + environment
    x86 = [0] * 27
    x86[4], x86[14], x86[16], x86[19] = STACK, 0x18, CODE + 0x210, STACK
    arm64 = [0x18, *[0] * 28, STACK, CODE + 0x240, STACK, CODE + 0x210, 0]
    for machine, registers, code in (
        (writer.X86_64, x86, bytes.fromhex("8b07ffd0") * 64),
        (writer.ARM64, arm64, struct.pack("<I", 0xB9000001) * 64),
    ):
        for signal, vdso in ((SIGSEGV, 0), (SIGSEGV, CODE), (SIGABRT, 0), (0, CODE)):
            notes = [
                writer.thread(77, signal, registers),
                writer.note(IDENTITY_NOTE, struct.pack("<24xi12x16s80x", 77, b"job")),
                writer.fault(signal, NOT_MAPPED, 0x18),
                writer.note(AUXILIARY_NOTE, writer.words(ENTRY_POINT, CODE, PROGRAM_PATH, STACK + 88, VDSO, vdso)),
                writer.mapped_file(CODE, CODE + 4096, "/nowhere/libjob.so"),
                writer.thread(78, 0, registers),
            ]
            memory = [(CODE, writer.READ_EXECUTE, writer.arm64_library(0x200, code)), (STACK, writer.READ_WRITE, stack)]
            yield writer.core(machine, notes, memory)


def gpu_core():
    """The real dump, less what is not read, so that changes hit what is."""
    registers, predicates, unrelocated_cubin = 0x80000005, 0x80000011, 0x80000006
    relocated_cubin, largest_cubin = 0x80000007, 16384
    dump = lzma.decompress((SAMPLES / "dumps" / "gpu-core.nvcudmp.xz").read_bytes())
    table, count, section_names = struct.unpack_from("<40xQ12xHH", dump)
    head, headers, contents = bytearray(dump[:64]), b"", b""
    for index in range(count):
        header = bytearray(dump[table + 64 * index :][:64])
        kind, offset, size = struct.unpack_from("<4xI16xQQ", header)
        is_large_cubin = kind == relocated_cubin and size > largest_cubin
        if index == section_names or kind in (registers, predicates, unrelocated_cubin) or is_large_cubin:
            size = 0
        struct.pack_into("<QQ", header, 24, 64 + 64 * count + len(contents), size)
        headers, contents = headers + header, contents + dump[offset : offset + size]
    struct.pack_into("<Q", head, 40, 64)
    yield bytes(head + headers + contents)


def python_memory(minor):
    """An interpreter with one thread, two frames deep."""
    interpreters, threads, pthread, top, caller, code_of, position, file, name, lines, characters = PYTHON_OFFSETS[
        minor
    ]
    runtime, interpreter, thread, c_frame = 128, 768, 896, 1088
    inner, outer, code, text, table = 1120, 1232, 1344, 1536, 1600
    memory = bytearray(1664)

    def put(at, content):
        memory[at : at + len(content)] = content

    def point(at, *targets):
        put(at, writer.words(*(PYTHON_START + target for target in targets)))

    put(0, writer.header(3, writer.X86_64, 0) + f"3.{minor}.1 (main) [GCC 12]".encode())
    point(runtime + interpreters, interpreter, interpreter)
    point(interpreter + threads, thread)
    point(interpreter + 32, runtime)
    point(thread + 16, interpreter)
    point(thread + pthread, 0)
    point(thread + top, c_frame if minor in (11, 12) else inner)
    point(c_frame, inner, inner)
    point(inner + caller, outer)
    for frame in (inner, outer):
        point(frame + code_of, code)
        put(frame + position, writer.words(2 if minor <= 10 else PYTHON_START + code + 196))
    for field, target in ((file, text), (name, text), (lines, table)):
        point(code + field, target)
    put(text + 16, writer.words(4, 0, 0b1100100))
    put(text + characters, b"step")
    put(table + 16, writer.words(8, 0) + bytes([0x80, 0, 0xE8, 2, 0xD8, 1, 2, 1]))
    if minor == 13:
        put(runtime, b"xdebugpy" + writer.words(0x030D0100))
        for at, offset in (*zip(PYTHON_STATED_AT, PYTHON_OFFSETS[minor], strict=True), (168, 8), (264, 70), (528, 32)):
            put(runtime + at, writer.words(offset))
    return bytes(memory)


def python_frames():
    return map(python_memory, PYTHON_OFFSETS)


def library():
    """With symbols and stripped. libdw reads DWARF, so that is there only packed, for our unpacking."""
    with tempfile.TemporaryDirectory() as folder:
        for flags in (["-g0"], ["-g1", "-gz"], ["-s"], ["-s", "-fno-plt", "-Wl,-Bsymbolic"]):
            yield crashes.build_library(Path(folder), "-Wl,-z,noseparate-code", *flags).read_bytes()
