#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace gpudiag {

/// Stands for a long text in gzip's CRC-32: start from kStart, and add `remainder` and then `rest`.
struct FoldedText {
  static constexpr std::uint32_t kStart = 0xffffffff;
  std::array<char, 128> remainder;
  std::string_view rest;
};

/// zlib has no use for VPCLMULQDQ, and ISA-L only with AVX-512; with AVX2 this is twice as fast. `crc` is that of the
/// text before. Gives nothing for a short text, or on a CPU that lacks the instruction.
std::optional<FoldedText> fold_for_crc32(std::uint32_t crc, std::string_view text);

}  // namespace gpudiag
