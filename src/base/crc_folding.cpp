#include "base/crc_folding.h"

#ifdef __x86_64__
#include <immintrin.h>

#include <cstring>
#endif

namespace gpudiag {

#ifdef __x86_64__
namespace {

constexpr std::size_t kStepBytes = sizeof(FoldedText::remainder);
constexpr std::size_t kVectors = kStepBytes / sizeof(__m256i);

/// x to the power of `exponent`, modulo gzip's polynomial, with the highest power in the lowest bit.
constexpr std::uint32_t power_of_x(std::size_t exponent) {
  constexpr std::uint32_t kPolynomial = 0xedb88320;
  std::uint32_t value = 1U << 31U;
  for (; exponent > 0; --exponent) value = value >> 1U ^ ((value & 1U) != 0 ? kPolynomial : 0);
  return value;
}

/// Sixteen bytes times these factors leave the same remainder as they do, but one step further on in the text.
[[gnu::target("avx2,vpclmulqdq")]] FoldedText fold(std::uint32_t crc, std::string_view text) {
  constexpr std::int64_t kFirstHalf = power_of_x(8 * kStepBytes + 31);
  constexpr std::int64_t kSecondHalf = power_of_x(8 * kStepBytes - 33);
  const __m256i factors = _mm256_setr_epi64x(kFirstHalf, kSecondHalf, kFirstHalf, kSecondHalf);
  __m256i sums[kVectors];
  std::memcpy(sums, text.data(), sizeof sums);
  sums[0] ^= _mm256_setr_epi64x(~crc, 0, 0, 0);
  for (text.remove_prefix(kStepBytes); text.size() >= kStepBytes; text.remove_prefix(kStepBytes)) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < kVectors; ++i) {
      sums[i] = _mm256_clmulepi64_epi128(sums[i], factors, 0x00) ^ _mm256_clmulepi64_epi128(sums[i], factors, 0x11) ^
                _mm256_loadu_si256(reinterpret_cast<const __m256i*>(text.data()) + i);
    }
  }
  FoldedText folded{.rest = text};
  std::memcpy(folded.remainder.data(), sums, sizeof sums);
  return folded;
}

}  // namespace
#endif

std::optional<FoldedText> fold_for_crc32([[maybe_unused]] std::uint32_t crc, [[maybe_unused]] std::string_view text) {
#ifdef __x86_64__
  if (text.size() >= kStepBytes && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("vpclmulqdq")) {
    return fold(crc, text);
  }
#endif
  return std::nullopt;
}

}  // namespace gpudiag
