#include <algorithm>

#include "base/strings.h"
#include "input/layouts/screen/breaks.h"
#include "input/layouts/screen/edge.h"

namespace gpudiag::input {
namespace {

/// Some messages have a line break of their own within a sentence, though further right than this.
constexpr std::size_t kWidestFill = 250;

bool are_spaces_true(const Rows& rows, const Edge& edge) {
  std::size_t kept = 0;
  std::size_t padded = 0;
  for (const Row& row : rows) {
    if (row.end_spaces > 0 && row.has_width(edge.width - row.end_spaces)) ++(row.end_spaces > 1 ? padded : kept);
  }
  return kept > 0 && padded * 4 < rows.size();
}

bool shows(const Sample& sample, const Rows& rows, Edge& edge) {
  if (edge.width < kNarrowestScreen || edge.width > (edge.between_words ? kWidestFill : kWidestScreen)) return false;
  edge.spaces_are_true = !edge.between_words && are_spaces_true(rows, edge);
  const auto fits = edge.between_words ? is_wrapped_between_words : is_wrapped_anywhere;
  // Learning costs a look at every prefix, and can only speak against wrapping.
  if (!fits(sample, rows, edge)) return false;
  for (std::size_t i = 0; i < rows.size(); ++i) edge.learn(i == 0 ? Row() : rows[i - 1], rows[i]);
  Wordings wordings;
  const auto is_new_and_full = [&](const Row& row) { return row.has_width(edge.width) && wordings.is_new(row); };
  edge.is_doubtful = edge.between_words || sample.is_late ||
                     (!is_usual_width(edge.width) && std::count_if(rows.begin(), rows.end(), is_new_and_full) < 2);
  return fits(sample, rows, edge);
}

template <typename Test>
std::size_t widest_of(const Rows& rows, Test counts) {
  std::size_t width = 0;
  for (const Row& row : rows) {
    if (row.columns() > width && counts(row)) width = row.columns();
  }
  return width;
}

/// The width of the widest kernel line. Zero, at little cost, for most logs: their rows open alike, or are indented.
std::size_t find_kernel_width(const Rows& rows) {
  const auto has_rest = [](const Row& row, const Row& next) {
    if (row.text.size() < kNarrowestScreen / 2 || row.text.size() > kWidestScreen || next.text.empty()) return false;
    if (row.text.starts_with("  ") || next.text.starts_with("  ")) return false;
    return next.text.front() != row.text.front() && is_kernel_line(row.text);
  };
  if (std::adjacent_find(rows.begin(), rows.end(), has_rest) == rows.end()) return 0;
  return widest_of(rows, [](const Row& row) { return is_kernel_line(row.text); });
}

/// The kernel's lines, each with the rows below it that may be more of it.
Rows kernel_rows(const Rows& rows, std::size_t width) {
  Rows found;
  bool is_open = false;
  for (const Row& row : rows) {
    if (!is_kernel_line(row.text) && (!is_open || row.text.empty() || row.columns() > width)) {
      is_open = false;
      continue;
    }
    found.push_back(row);
    is_open = row.columns() > width / 2;
  }
  return found;
}

/// Whether the widest rows are pieces of words, rather than whole words that stand out.
bool splits_long_words(const Sample& sample) {
  Wordings wordings;
  std::size_t pieces = 0;
  for (std::size_t i = 0; i + 1 < sample.rows.size() && pieces < 2; ++i) {
    const Row& row = sample.rows[i];
    if (row.text.empty() || !row.has_width(sample.widest) || !wordings.is_new(row)) continue;
    pieces += closes_what_is_open(row.text, before(sample.rows[i + 1].text, " ")) ? 2 : 1;
  }
  return pieces >= 2;
}

}  // namespace

std::optional<Edge> find_edge(const Sample& sample) {
  const Rows& rows = sample.rows;
  // Where long words stand out, the rows of several words show the width.
  const std::size_t filled = widest_of(rows, [](const Row& row) { return !row.is_one_word(); });
  const bool has_long_words =
      (sample.widest == 0 || filled + kNearEdge / 4 < sample.widest) && !splits_long_words(sample);
  const Edge by_mail{.width = has_long_words ? filled : 0, .between_words = true, .keeps_long_words = true};
  const Edge by_words{.width = sample.widest, .between_words = true};
  for (Edge edge : {by_mail, by_words, Edge{sample.widest_with_space}, Edge{sample.commonest}}) {
    if (shows(sample, rows, edge)) return edge;
  }
  const std::size_t width = find_kernel_width(rows);
  if (width < kNarrowestScreen || width > kWidestScreen) return std::nullopt;
  const Rows of_kernel = kernel_rows(rows, width);
  for (const bool between_words : {true, false}) {
    Edge edge{.width = width, .between_words = between_words, .is_for_kernel_lines = true};
    if (shows(sample, of_kernel, edge)) return edge;
  }
  return std::nullopt;
}

}  // namespace gpudiag::input
