#include "input/text/suspects.h"

// Clang 16 cannot inline the shuffle below through the templates that call it.
#if defined(__x86_64__) && !defined(__clang__)
#define GPUDIAG_HAVE_SHUFFLE
#include <immintrin.h>
#endif

#include <array>

#include "base/lanes.h"

namespace gpudiag::input {
namespace {

constexpr std::size_t kLookAhead = 3;
constexpr std::size_t kStride = 256;

/// Lanes are signed, so the bytes above ASCII count as less than a space too.
template <typename Lanes>
void mark_suspects(const char* bytes, Lanes& marks) {
  Lanes first;
  Lanes second;
  Lanes third;
  Lanes fourth;
  load_lanes(first, bytes);
  load_lanes(second, bytes + 1);
  load_lanes(third, bytes + 2);
  load_lanes(fourth, bytes + 3);
  const Lanes unprintable = ((first < ' ') & ~((first == '\n') | (first == '\t'))) | (first == '\x7f');
  const Lanes entity = (first == '&') & ((second >= 'a') | (second == '#'));
  // What is left of terminal codes when the escape byte is lost or spelled out: `[A`, `[0m`, `[2K`, `[1;31m`.
  const Lanes after_number = (third == 'm') | (third == ';') | (third == 'K') | (fourth == 'm') | (fourth == ';');
  // The kernel writes `[mem` in every other line of a boot.
  const Lanes code_follows = (second == 'A') | (second == 'K') | (second == '?') | ((second == 'm') & (fourth != 'm')) |
                             ((second >= '0') & (second <= ';') & after_number);
  marks |= unprintable | entity | ((first == '[') & code_follows);
}

/// The bytes with which a suspect can start, though for a bracket only if `kWithBracket`.
template <bool kWithBracket, typename Lanes>
void mark_starts(const Lanes& bytes, Lanes& marks) {
  marks |= ((bytes < ' ') & ~((bytes == '\n') | (bytes == '\t'))) | (bytes == '\x7f') | (bytes == '&');
  if (kWithBracket) marks |= bytes == '[';
}

#ifdef GPUDIAG_HAVE_SHUFFLE
/// The exceptions to "less than a space" differ in their low four bits, so one shuffle finds them all.
template <bool kWithBracket>
[[gnu::target("avx2")]] void mark_starts(const WideLanes& bytes, WideLanes& marks) {
  const __m128i table = _mm_setr_epi8(1, 0, 0, 0, 0, 0, '&', 0, 0, '\t', '\n', kWithBracket ? '[' : 0, 0, 0, 0, '\x7f');
  const __m256i exceptions = _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(table), reinterpret_cast<__m256i>(bytes));
  marks |= (bytes < ' ') ^ (bytes == reinterpret_cast<WideLanes>(exceptions));
}
#endif

template <typename Lanes>
void mark_any_start(const char* bytes, Lanes& marks) {
  Lanes first;
  load_lanes(first, bytes);
  mark_starts<true>(first, marks);
}

/// Spares the brackets of time stamps, after which nothing is larger than a digit.
template <typename Lanes>
void mark_likely_starts(const char* bytes, Lanes& marks) {
  Lanes first;
  Lanes largest_next;
  load_lanes(first, bytes);
  load_lanes(largest_next, bytes + 1);
  for (std::size_t ahead = 2; ahead <= kLookAhead; ++ahead) {
    Lanes next;
    load_lanes(next, bytes + ahead);
    largest_next = next > largest_next ? next : largest_next;
  }
  mark_starts<false>(first, marks);
  marks |= (first == '[') & (largest_next > '9');
}

template <typename Lanes, void (*mark)(const char*, Lanes&)>
bool marks_none(const char* stride) {
  Lanes marks{};
#pragma GCC unroll 2
  for (std::size_t at = 0; at < kStride; at += sizeof(Lanes)) mark(stride + at, marks);
  return !any_lane(marks);
}

/// Each test costs twice as much as the one before, and most text passes the first.
template <typename Lanes>
bool stride_is_sound(const char* stride) {
  return marks_none<Lanes, mark_any_start>(stride) || marks_none<Lanes, mark_likely_starts>(stride) ||
         marks_none<Lanes, mark_suspects>(stride);
}

/// The first suspect that starts in one step from `at`.
template <typename Lanes>
std::size_t find_in_step(std::string_view text, std::size_t at) {
  Lanes marks{};
  if (at + sizeof(Lanes) + kLookAhead <= text.size()) {
    mark_suspects(text.data() + at, marks);
  } else {
    std::array<char, sizeof(Lanes) + kLookAhead> padded{};
    padded.fill(' ');
    text.copy(padded.data(), padded.size(), at);
    mark_suspects(padded.data(), marks);
  }
  if (!any_lane(marks)) return std::string_view::npos;
  std::size_t lane = 0;
  while (marks[lane] == 0) ++lane;
  return at + lane;
}

}  // namespace

std::size_t find_suspect(std::string_view text) {
  return with_widest_lanes([text]<typename Lanes>() {
    for (std::size_t at = 0; at < text.size(); at += sizeof(Lanes)) {
      // Suspects come in crowds, so the first stride is taken in steps.
      while (at % kStride == 0 && at > 0 && at + kStride + kLookAhead <= text.size() &&
             stride_is_sound<Lanes>(text.data() + at)) {
        at += kStride;
      }
      if (const std::size_t found = find_in_step<Lanes>(text, at); found != std::string_view::npos) return found;
    }
    return std::string_view::npos;
  });
}

}  // namespace gpudiag::input
