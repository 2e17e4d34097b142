#include "input/text/suspects.h"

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

/// Marks at least the suspects, at half the cost. What follows the bracket of a time stamp is no larger than a digit.
template <typename Lanes>
void mark_roughly(const char* bytes, Lanes& marks) {
  Lanes first;
  Lanes largest_next;
  load_lanes(first, bytes);
  load_lanes(largest_next, bytes + 1);
  for (std::size_t ahead = 2; ahead <= kLookAhead; ++ahead) {
    Lanes next;
    load_lanes(next, bytes + ahead);
    largest_next = next > largest_next ? next : largest_next;
  }
  marks |= ((first < ' ') & ~((first == '\n') | (first == '\t'))) | (first == '\x7f') | (first == '&') |
           ((first == '[') & (largest_next > '9'));
}

template <typename Lanes>
bool stride_is_sound(const char* bytes) {
  Lanes marks{};
#pragma GCC unroll 4
  for (std::size_t at = 0; at < kStride; at += sizeof(Lanes)) mark_roughly(bytes + at, marks);
  if (!any_lane(marks)) return true;
  marks = Lanes{};
  for (std::size_t at = 0; at < kStride; at += sizeof(Lanes)) mark_suspects(bytes + at, marks);
  return !any_lane(marks);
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
