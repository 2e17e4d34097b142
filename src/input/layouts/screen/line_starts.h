#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_set>

#include "base/strings.h"
#include "input/layouts/screen/row.h"

namespace gpudiag::input {

/// A line may fill its row by chance. This tells the start of the next line from the rest of a wrapped one.
class LineStarts {
 public:
  /// Remembers how `row` opens, which is known to start a line. The lines of a log open in few ways.
  void learn(std::string_view row);
  /// Whether `row` starts a line of its own, though `line` above it reaches the edge.
  bool starts_line(std::string_view line, std::string_view row) const;

 private:
  std::unordered_set<std::uint64_t> openings_;
};

/// Whether their first few characters differ only in numbers.
bool open_alike(std::string_view row, std::string_view other);
/// Whether a time stamp or a launcher's label comes first.
bool has_prefix(std::string_view row);
bool is_kernel_line(std::string_view row);
/// Whether a program seems to have written `line`, rather than a person.
bool is_log_line(std::string_view line);
/// Whether `row` has one of the words with which programs report trouble. Healthy output seldom has, and damage to
/// such a row costs most.
bool tells_of_trouble(std::string_view row);
/// A hash that is equal for rows that differ only in their numbers.
std::uint64_t wording_of(std::string_view row);

/// A repeated line is no more evidence than the first.
class Wordings {
 public:
  bool is_new(const Row& row, std::string_view next = {}) {
    return seen_.insert(wording_of(row.text) + wording_of(before(next, " "))).second;
  }

 private:
  std::unordered_set<std::uint64_t> seen_;
};

}  // namespace gpudiag::input
