#pragma once

#include <memory>

#include "symbols/elf_file.h"

namespace gpudiag {

/// An image with just the debug sections of `file` that naming needs, unpacked; or null if they are not packed with
/// zlib or cannot be unpacked. libdw would unpack all of them, several times more slowly.
std::unique_ptr<ElfFile> unpack_dwarf(const ElfFile& file);

}  // namespace gpudiag
