#pragma once

#include <optional>

#include "input/layouts/screen/line_starts.h"
#include "input/layouts/screen/row.h"

namespace gpudiag::input {

/// Few words are longer than this.
constexpr std::size_t kNearEdge = 16;

/// The right edge of a screen, and how lines were broken at it.
struct Edge {
  std::size_t width = 0;
  /// A mail program or `fold -s` breaks before the word that does not fit; a terminal breaks anywhere.
  bool between_words = false;
  /// Some mail programs let a word that is wider than a row stand out.
  bool keeps_long_words = false;
  /// Kernel lines are often pasted wrapped among text that is not.
  bool is_for_kernel_lines = false;
  /// Most ways of copying drop the spaces that end a row, and some pad every row with them.
  bool spaces_are_true = false;
  /// Nothing shows which rows go on, or whether a space stood at the break, so some joins are guesses.
  bool is_doubtful = false;
  LineStarts starts;

  /// If a line can go on from `row` to `next`, the number of spaces that stood between their texts.
  std::optional<std::size_t> gap_between(const Row& row, std::string_view next) const;
  /// Whether it does go on, given that it can. `line` is all of it up to the end of `row`.
  bool goes_on(std::string_view line, const Row& row, const Row& next) const;
  /// Tells `starts` of `row`, if no line can go on to it from `above`.
  void learn(const Row& above, const Row& row);
};

/// These weigh the rows that reach `edge` against the chance that they do so in a clean text, or in one that was cut.
bool is_wrapped_anywhere(const Sample& sample, const Rows& rows, const Edge& edge);
bool is_wrapped_between_words(const Sample& sample, const Rows& rows, const Edge& edge);
/// The edge at which the sample was wrapped, if it shows one.
std::optional<Edge> find_edge(const Sample& sample);

}  // namespace gpudiag::input
