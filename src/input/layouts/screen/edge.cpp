#include "input/layouts/screen/edge.h"

#include <algorithm>

#include "base/strings.h"
#include "input/layouts/screen/breaks.h"

namespace gpudiag::input {

std::optional<std::size_t> Edge::gap_between(const Row& row, std::string_view next) const {
  if (row.text.empty()) return std::nullopt;
  if (between_words) {
    const std::size_t word = std::min(next.find(' '), next.size());
    // `fold -s` moves the space to the next row if a word fills this one.
    if (word == 0 && next.size() > 1 && next[1] != ' ' && row.end_spaces == 0 && row.has_width(width)) return 0;
    const bool is_padded = row.has_width(width - row.end_spaces);
    const std::size_t spaces = is_padded ? 1 : std::max<std::size_t>(row.end_spaces, 1);
    // `fold -s` keeps the space on the row, and so needs room for the next one too.
    if (word == 0 || row.characters + spaces + word + (row.end_spaces > 0 ? 1 : 0) <= width) return std::nullopt;
    const std::size_t last_word = row.text.size() - (row.text.rfind(' ') + 1);
    const bool is_long_word =
        !keeps_long_words && row.has_width(width) && last_word + word > width && !dangles(row.text);
    const bool is_at_hyphen = last_word > 1 && row.text.ends_with('-') && is_alpha(next.front());
    return row.end_spaces == 0 && (is_long_word || is_at_hyphen) ? 0 : spaces;
  }
  if (spaces_are_true) return row.has_width(width - row.end_spaces) ? std::optional(row.end_spaces) : std::nullopt;
  if (row.has_width(width)) return 0;
  return row.has_width(width - 1) ? std::optional(1) : std::nullopt;
}

void Edge::learn(const Row& above, const Row& row) {
  if (!gap_between(above, row.text) && !(between_words && dangles(above.text))) starts.learn(row.text);
}

bool Edge::goes_on(std::string_view line, const Row& row, const Row& next) const {
  if (next.columns() > width && !(between_words && next.is_one_word())) return false;
  // `line` grows with each row, so no test may read all of it.
  const std::string_view head = line.substr(0, kWidestScreen);
  if (is_for_kernel_lines && !is_kernel_line(head)) return false;
  const bool is_unfinished = between_words && dangles(row.text) && !row.text.ends_with(',');
  if (is_unfinished && !is_space(next.text.front()) && !open_alike(head, next.text)) return true;
  if (starts.starts_line(line, next.text)) return false;
  return !between_words || row.characters + kNearEdge > width || weigh_rest(head, row, next.text) > 0 ||
         !ends_cleanly(row.text);
}

}  // namespace gpudiag::input
