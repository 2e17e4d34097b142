// Finds a handful of strings about three times as fast as Hyperscan, whose filter stops far more often.

#include "scan/triggers.h"

#ifdef __x86_64__
#include <immintrin.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#endif

namespace gpudiag {

#ifdef __x86_64__
namespace {

constexpr std::size_t kMaxStrings = 16;
/// The filter knows this many characters at the end of each string, by their low four bits.
constexpr std::size_t kFilteredBytes = 5;
constexpr std::size_t kGroups = 8;
constexpr std::size_t kLanes = sizeof(__m256i);
constexpr std::size_t kStepBytes = 2 * kLanes;

/// For each place, a table from the low four bits of a byte to a bit for each group of strings that has them there.
using Filter = std::array<std::array<std::uint8_t, 16>, kFilteredBytes>;

/// A bit for each lane at which the end of some string may start.
[[gnu::target("avx2"), gnu::always_inline]] inline std::uint64_t passing_starts(const Filter& filter,
                                                                                const char* bytes) {
  __m256i groups = _mm256_set1_epi8(-1);
#pragma GCC unroll 8
  for (std::size_t place = 0; place < kFilteredBytes; ++place) {
    const __m128i table = _mm_loadu_si128(reinterpret_cast<const __m128i*>(filter[place].data()));
    const __m256i next = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(bytes + place));
    groups &= _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(table), next);
  }
  return ~static_cast<std::uint32_t>(_mm256_movemask_epi8(_mm256_cmpeq_epi8(groups, _mm256_setzero_si256())));
}

/// A shuffle finds nothing for a byte above ASCII.
bool suits_filter(const std::string& text) {
  return text.size() >= kFilteredBytes && std::all_of(text.begin(), text.end(), [](signed char c) { return c > 0; });
}

class FewStrings : public TriggerSet {
 public:
  explicit FewStrings(const std::vector<std::string>& strings) : strings_(strings) {
    for (std::size_t i = 0; i < strings.size(); ++i) {
      const std::string_view end = std::string_view(strings[i]).substr(strings[i].size() - kFilteredBytes);
      for (std::size_t place = 0; place < kFilteredBytes; ++place)
        filter_[place][end[place] & 0xf] |= 1U << i % kGroups;
    }
  }

  [[gnu::target("avx2")]] void scan(std::string_view lines, std::vector<TriggerHit>& hits) const override {
    hits.clear();
    // A copy of its own can stay in registers.
    const Filter filter = filter_;
    std::array<char, kStepBytes + kFilteredBytes> padded{};
    for (std::size_t at = 0; at < lines.size(); at += kStepBytes) {
      const char* bytes = lines.data() + at;
      if (lines.size() - at < padded.size()) {
        padded.fill('\x80');
        lines.copy(padded.data(), padded.size(), at);
        bytes = padded.data();
      }
      std::uint64_t starts = passing_starts(filter, bytes) | passing_starts(filter, bytes + kLanes) << kLanes;
      for (; starts != 0; starts &= starts - 1) {
        add_hits(lines.substr(0, at + static_cast<std::size_t>(std::countr_zero(starts)) + kFilteredBytes), hits);
      }
    }
  }

 private:
  /// Adds the strings in which `text` ends.
  [[gnu::noinline, gnu::cold]] void add_hits(std::string_view text, std::vector<TriggerHit>& hits) const {
    for (std::size_t i = 0; i < strings_.size(); ++i) {
      if (text.back() == strings_[i].back() && text.ends_with(strings_[i])) hits.push_back({text.size() - 1, i});
    }
  }

  std::vector<std::string> strings_;
  Filter filter_{};
};

}  // namespace
#endif

std::unique_ptr<TriggerSet> make_small_trigger_set([[maybe_unused]] const std::vector<std::string>& strings) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && strings.size() <= kMaxStrings &&
      std::all_of(strings.begin(), strings.end(), suits_filter)) {
    return std::make_unique<FewStrings>(strings);
  }
#endif
  return nullptr;
}

}  // namespace gpudiag
