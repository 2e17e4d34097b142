#include "input/layouts/base64.h"

#include <array>

namespace gpudiag::input {
namespace {

constexpr std::uint8_t kNoDigit = 64;

constexpr std::array<std::uint8_t, 256> kDigitValues = [] {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::array<std::uint8_t, 256> values{};
  values.fill(kNoDigit);
  for (std::uint8_t value = 0; value < kNoDigit; ++value) values[static_cast<unsigned char>(kDigits[value])] = value;
  return values;
}();

}  // namespace

void Base64Decoder::decode(std::string_view digits, std::string& bytes) {
  for (const char digit : digits) {
    const std::uint8_t value = kDigitValues[static_cast<unsigned char>(digit)];
    bit_count_ = value == kNoDigit ? 0 : bit_count_ + 6;
    bits_ = bits_ << 6U | (value & 0x3fU);
    if (bit_count_ < 8) continue;
    bit_count_ -= 8;
    bytes += static_cast<char>(bits_ >> bit_count_);
  }
}

}  // namespace gpudiag::input
