#pragma once

#include <cstdint>
#include <string>

namespace gpudiag {

/// A line of an input, or for binary evidence a description of what was found there.
struct Location {
  std::string input;
  /// From 1, counted in the unpacked text; 0 for binary evidence.
  std::uint64_t line = 0;
  std::string text;
  /// How many of the lines above it only the way of saving added, such as the rows of a wrapped line. May be too low.
  std::uint64_t filler_above = 0;
};

}  // namespace gpudiag
