#pragma once

#include <string_view>

#include "base/strings.h"

namespace gpudiag {

// An input's problems are all that an event file keeps of how it was saved, so these words must stay in them.
constexpr std::string_view kCutAtColumn = "cut at column";
constexpr std::string_view kSeemsWrapped = "seems wrapped";

inline bool tells_of_cut_lines(std::string_view problem) { return contains(problem, kCutAtColumn); }

/// Cut, or wrapped in a way that could not be undone for sure.
inline bool tells_of_broken_lines(std::string_view problem) {
  return tells_of_cut_lines(problem) || problem.starts_with(kSeemsWrapped);
}

}  // namespace gpudiag
