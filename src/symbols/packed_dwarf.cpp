#include "symbols/packed_dwarf.h"

#include <elf.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/inflater.h"
#include "symbols/bytes.h"

namespace gpudiag {
namespace {

constexpr std::array<std::string_view, 10> kNeededSections{
    ".debug_info",        ".debug_abbrev", ".debug_line",   ".debug_line_str", ".debug_str",
    ".debug_str_offsets", ".debug_addr",   ".debug_ranges", ".debug_rnglists", ".gnu_debugaltlink"};
/// Larger ones are left to libdw, which needs no single block for all.
constexpr std::uint64_t kMaxSectionBytes = 256U << 20U;
/// Deflate cannot pack tighter, so a header that claims more is wrong.
constexpr std::uint64_t kMaxRatio = 1032;

bool is_packed(const Section& section) { return (section.flags & SHF_COMPRESSED) != 0; }

std::optional<std::uint64_t> unpacked_size(const Section& section) {
  if (!is_packed(section)) return section.bytes.size();
  const auto header = load<Elf64_Chdr>(section.bytes, 0);
  if (!header || header->ch_type != ELFCOMPRESS_ZLIB || header->ch_size / kMaxRatio > section.bytes.size()) {
    return std::nullopt;
  }
  return header->ch_size;
}

bool unpack(const Section& section, std::span<char> room) {
  if (!is_packed(section)) return section.bytes.copy(room.data(), room.size()) == room.size();
  Inflater inflater(Inflater::Wrapper::kZlib);
  const Inflater::Step step = inflater.inflate(section.bytes.substr(sizeof(Elf64_Chdr)), room);
  return step.status == Inflater::Status::kEnded && step.produced == room.size();
}

}  // namespace

std::unique_ptr<ElfFile> unpack_dwarf(const ElfFile& file) {
  const Section* info = file.section(".debug_info");
  if (info == nullptr || !is_packed(*info)) return nullptr;

  // The image is the ELF header, room for all section headers, the sections, and their names.
  std::array<Elf64_Shdr, kNeededSections.size() + 2> headers{};
  std::vector<const Section*> sections;
  std::string names(1, '\0');
  std::uint64_t end = sizeof(Elf64_Ehdr) + sizeof headers;
  for (const std::string_view name : kNeededSections) {
    const Section* section = file.section(name);
    if (section == nullptr) continue;
    const auto size = unpacked_size(*section);
    if (!size || std::max(*size, section->bytes.size()) > kMaxSectionBytes) return nullptr;
    sections.push_back(section);
    headers.at(sections.size()) = {
        .sh_name = static_cast<Elf64_Word>(names.size()), .sh_type = SHT_PROGBITS, .sh_offset = end, .sh_size = *size};
    names.append(name).push_back('\0');
    end += *size;
  }
  const std::size_t names_index = sections.size() + 1;
  headers.at(names_index) = {.sh_type = SHT_STRTAB, .sh_offset = end, .sh_size = names.size()};

  Elf64_Ehdr header = load<Elf64_Ehdr>(file.image(), 0).value_or(Elf64_Ehdr{});
  header.e_phoff = header.e_phnum = 0;
  header.e_shoff = sizeof header;
  header.e_shnum = static_cast<Elf64_Half>(names_index + 1);
  header.e_shstrndx = static_cast<Elf64_Half>(names_index);

  std::string image(end + names.size(), '\0');
  std::memcpy(image.data(), &header, sizeof header);
  std::memcpy(image.data() + sizeof header, headers.data(), sizeof headers);
  names.copy(image.data() + end, names.size());
  for (std::size_t i = 0; i < sections.size(); ++i) {
    const Elf64_Shdr& place = headers.at(i + 1);
    if (!unpack(*sections[i], std::span(image).subspan(place.sh_offset, place.sh_size))) return nullptr;
  }
  return ElfFile::from_memory(std::move(image));
}

}  // namespace gpudiag
