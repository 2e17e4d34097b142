#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_set>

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
/// A hash that is equal for rows that differ only in their numbers.
std::uint64_t wording_of(std::string_view row);

}  // namespace gpudiag::input
