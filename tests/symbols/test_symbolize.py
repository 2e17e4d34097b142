"""`gpudiag symbolize LIBRARY ADDRESS...` and the places that names come from."""

import lzma
import random

import pytest
from harness import run
from symbols.crashes import PROGRAMS, build_library, line_of, on_x86, symbol_address, tool


def name(library, address, *options):
    done = run("symbolize", *options, library, hex(address))
    assert done.returncode == 0, done.stderr
    return done.stdout.strip().removeprefix(f"{address:#x} ")


@pytest.fixture
def library(tmp_path):
    return build_library(tmp_path)


@pytest.fixture
def address(library):
    return symbol_address(library, "batch_columns")


def split_off_debug_file(library, debug_file):
    debug_file.parent.mkdir(parents=True, exist_ok=True)
    tool("objcopy", "--only-keep-debug", library, debug_file)
    tool("strip", library)


def test_debug_information(library, address):
    assert name(library, address) == f"batch_columns at {PROGRAMS / line_of('null')} [debug information]"


@pytest.mark.parametrize("packing", ["zlib-gabi", "zlib-gnu"])
def test_packed_debug_information(library, address, packing):
    plain = name(library, address)
    tool("objcopy", f"--compress-debug-sections={packing}", library)
    assert name(library, address) == plain


@pytest.mark.parametrize("place", [8, 15, 40], ids=["size", "huge size", "data"])
def test_damaged_packed_debug_information_leaves_the_symbol_table(library, address, place):
    tool("objcopy", "--compress-debug-sections=zlib-gabi", library)
    section = tool("readelf", "-SW", library).split(".debug_info ")[1].split()
    image = bytearray(library.read_bytes())
    image[int(section[2], 16) + place] ^= 0x7F
    library.write_bytes(image)
    assert name(library, address) == "batch_columns [symbol table]"


def test_symbol_table(library, address):
    tool("strip", "--strip-debug", library)
    assert name(library, address) == "batch_columns [symbol table]"


def test_an_export_names_only_its_own_bytes(library, address):
    export = symbol_address(library, "exported_neighbour")
    tool("strip", library)
    assert name(library, export) == "exported_neighbour [exported symbol]"
    assert name(library, address).startswith(f"?? [no symbol; function {address:#x}-")
    assert "exported_neighbour" not in name(library, address)


@on_x86
def test_a_stripped_nvidia_library_is_named_by_its_calls_and_strings(tmp_path):
    library = build_library(tmp_path, "-fno-builtin", name="libcuda.so.999.1")
    address = symbol_address(library, "collate")
    tool("strip", library)
    assert name(library, address).startswith("internal code of run_loader [")
    assert '"inline", "divide"' in name(library, address)


def test_debug_file_by_build_id(library, address, tmp_path):
    build_id = tool("readelf", "-n", library).split("Build ID: ")[1].split()[0]
    split_off_debug_file(library, tmp_path / f"root/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug")
    assert name(library, address).startswith("??")
    assert line_of("null") in name(library, address, "--sysroot", tmp_path / "root")


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_debug_link_is_followed_only_to_the_right_file(tmp_path, build_id):
    library = build_library(tmp_path, f"-Wl,--build-id={build_id}")
    address = symbol_address(library, "batch_columns")
    debug_file = tmp_path / ".debug/libops.debug"
    split_off_debug_file(library, debug_file)
    tool("objcopy", f"--add-gnu-debuglink={debug_file}", library)
    assert line_of("null") in name(library, address)
    split_off_debug_file(build_library(tmp_path / "new", "-DREBUILT", f"-Wl,--build-id={build_id}"), debug_file)
    assert name(library, address).startswith("??")


def test_mini_debug_info(library, address, tmp_path):
    split_off_debug_file(library, tmp_path / "mini")
    tool("strip", "--strip-debug", tmp_path / "mini")
    (tmp_path / "mini.xz").write_bytes(lzma.compress((tmp_path / "mini").read_bytes()))
    tool("objcopy", f"--add-section=.gnu_debugdata={tmp_path}/mini.xz", library)
    assert name(library, address) == "batch_columns [MiniDebugInfo]"


def test_cpp_names_are_shortened(tmp_path):
    program = tmp_path / "shapes"
    tool("c++", "-O1", PROGRAMS / "shapes.cpp", "-o", program)
    expected = {
        "TileIfEltE": "kernels::Tile<float>::operator<",
        "TileIfEclE": "kernels::Tile<float>::operator()",
        "TileIfEcvb": "kernels::Tile<float>::operator bool",
        "TileIfED1": "kernels::Tile<float>::~Tile",
        "find_slot": "kernels::find_slot<...>",
        "dispatch": "kernels::dispatch<...>",
        "for_each": "kernels::for_each<lambda in scale_kernel>",
    }
    for part, function in expected.items():
        assert name(program, symbol_address(program, part)) == f"{function} [symbol table]"


def test_many_addresses_on_standard_input_agree_with_the_symbol_table(library):
    tool("strip", "--strip-debug", library)
    rows = [line.split() for line in tool("nm", "-S", library).splitlines()]
    truth = {
        int(row[0], 16) + offset: row[3]
        for row in rows
        if len(row) == 4 and row[2] in "tT"
        for offset in range(int(row[1], 16))
    }
    output = run("symbolize", library, stdin="\n".join(map(hex, truth))).stdout
    assert [line.split()[1] for line in output.splitlines()] == [symbol.split(".")[0] for symbol in truth.values()]


def test_a_file_name_is_searched_for(library, address):
    assert name("libops.so", address, "--lib-dir", library.parent).startswith("batch_columns")


def test_errors_name_their_cause(library, tmp_path):
    for arguments, message in [
        ([tmp_path / "absent.so", "0x10"], "absent.so: No such file"),
        ([tmp_path, "0x10"], "not a regular file"),
        ([PROGRAMS / "ops.c", "0x10"], "ops.c: it is not a 64-bit"),
        ([library, "main"], "main: not a hexadecimal address"),
    ]:
        done = run("symbolize", *arguments)
        assert done.returncode == 2
        assert message in done.stderr


@pytest.mark.parametrize("strip", [False, True])
def test_damaged_files_do_not_crash_it(library, address, strip):
    if strip:
        tool("strip", library)
    whole = library.read_bytes()
    chance = random.Random(4)
    used = [place for place, byte in enumerate(whole) if byte]
    for attempt in range(40):
        damaged = bytearray(whole)
        for place in chance.sample(used, 30):
            damaged[place] = chance.choice([0, 0x7F, 0xFF, chance.randrange(256)])
        library.write_bytes(damaged[: chance.randrange(len(whole))] if attempt % 4 == 0 else damaged)
        addresses = [hex(address + offset) for offset in range(0, 400, 16)]
        assert run("symbolize", library, *addresses).returncode in (0, 2)
