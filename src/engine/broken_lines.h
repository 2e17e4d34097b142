#pragma once

#include <string_view>

#include "base/strings.h"

namespace gpudiag {

// What src/input/layouts/screen/ says of an input. Its problems are all that an event file keeps of how it was saved.

inline bool tells_of_cut_lines(std::string_view problem) { return contains(problem, " cut at column "); }

/// Cut, or wrapped in a way that could not be undone for sure.
inline bool tells_of_broken_lines(std::string_view problem) {
  return tells_of_cut_lines(problem) || problem.starts_with("seems wrapped ");
}

}  // namespace gpudiag
