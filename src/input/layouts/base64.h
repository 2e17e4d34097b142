#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gpudiag::input {

/// Takes base64 in pieces of any length. Padding, or any other character that is no digit, ends a group.
class Base64Decoder {
 public:
  /// Appends to `bytes`.
  void decode(std::string_view digits, std::string& bytes);

 private:
  std::uint32_t bits_ = 0;
  unsigned bit_count_ = 0;
};

}  // namespace gpudiag::input
