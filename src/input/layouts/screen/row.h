#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <vector>

namespace gpudiag::input {

/// The widths that a screen is taken to have.
constexpr std::size_t kNarrowestScreen = 60;
constexpr std::size_t kWidestScreen = 400;

/// The widths that terminals start with, at which less evidence will do.
inline bool is_usual_width(std::size_t width) { return width == 80 || width == 100 || width == 120 || width == 132; }

/// A line of a file, seen as a row of a screen.
struct Row {
  Row() = default;
  explicit Row(std::string_view line);

  /// Programs disagree on what a column is, so any of the three measures will do.
  bool has_width(std::size_t width) const { return characters == width || cells == width || text.size() == width; }
  bool is_one_word() const { return text.find(' ', text.find_first_not_of(' ')) == std::string_view::npos; }
  std::size_t columns() const { return std::min(characters, cells); }

  /// Without the spaces at its end.
  std::string_view text;
  std::size_t end_spaces = 0;
  std::size_t characters = 0;
  /// As a terminal counts: colour codes take none, a tab reaches the next stop, and East Asian scripts take two.
  std::size_t cells = 0;
};

using Rows = std::vector<Row>;

/// The start of a file, by which its layout is judged.
struct Sample {
  explicit Sample(std::string_view start);

  std::string_view text;
  Rows rows;
  /// The width of the widest row, and another at which most rows end while few pass it, as in a paste with prose
  /// around it. Zero where there is none.
  std::size_t widest = 0;
  std::size_t commonest = 0;
  /// One more than `widest` if each row of that width has one space after it, which then stood in the last column.
  std::size_t widest_with_space = 0;
  /// It is the end of a file whose start showed nothing.
  bool is_late = false;
};

}  // namespace gpudiag::input
