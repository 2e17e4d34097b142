#include <algorithm>
#include <cstdlib>

#include "base/strings.h"
#include "input/layouts/screen/breaks.h"
#include "input/layouts/screen/edge.h"
#include "input/prefixes/cursor.h"

namespace gpudiag::input {
namespace {

constexpr std::size_t kWidestMail = 80;
/// Weights of evidence: what shows an edge, and what makes looking further needless.
constexpr int kEnough = 4;
constexpr int kPlenty = 24;
constexpr std::size_t kMostLooks = 48;

/// Some line is the widest, and plain output may follow it each time. So the breaks in one message need proof.
class Proof {
 public:
  void add(std::string_view row, bool is_enough) {
    const std::uint64_t ending = wording_of_end(row);
    holds_ = holds_ || is_enough || last_ending_.value_or(ending) != ending;
    last_ending_ = ending;
  }
  bool holds() const { return holds_; }

 private:
  std::optional<std::uint64_t> last_ending_;
  bool holds_ = false;
};

/// Whether the row after `at` stands alone between `line` and another such line, as in a log or a stack.
bool is_amid_its_kind(const Rows& rows, std::size_t at, std::string_view line) {
  if (at + 2 == rows.size()) return has_prefix(line);
  const std::string_view below = rows[at + 2].text;
  if (below.empty()) return false;
  return open_alike(line, below) || (line.starts_with("  ") && below.starts_with("  ")) ||
         (has_prefix(line) && has_prefix(below));
}

/// How much speaks for a terminal's break after row `at`, given that the next does not look like the start of a line.
int weigh_break(const Sample& sample, const Rows& rows, std::size_t at, std::size_t gap) {
  const std::string_view row = rows[at].text;
  const std::string_view next = rows[at + 1].text;
  if ((gap == 0 || is_log_line(row)) && is_whole_elsewhere(sample, row, gap, next)) return kEnough;
  if (gap == 0 && parts_two_words(row, next) && !(row.ends_with(',') && is_usual_width(row.size()))) return -1;
  const bool is_abrupt = gap == 0 ? splits_a_word(row, next) : gap == rows[at].end_spaces;
  int weight = is_abrupt ? 2 : 1;
  if (closes_what_is_open(row, next)) weight += is_abrupt ? 2 : 1;
  if (!has_prefix(row) || has_prefix(next)) return weight + (is_abrupt && is_amid_its_kind(rows, at, row) ? 1 : 0);
  // A logger's line is often followed by plain output, so the missing prefix alone says little.
  const bool is_last = at + 2 == rows.size();
  const bool is_amid_log = !is_last && has_prefix(rows[at + 2].text);
  if (is_abrupt) return weight + (is_amid_log || is_last || is_kernel_line(row) ? 2 : 1);
  return weight + (is_amid_log || is_lower(next.front()) || is_kernel_line(row) ? 1 : 0);
}

/// Whether a sentence or a log's line goes on in `next` because its next word did not fit, as in an e-mail or a manual.
bool is_filled(const Row& row, std::string_view next, std::size_t width) {
  consume(next, " ");
  if (row.characters + 1 + before(next, " ").size() <= width) return false;
  if (next.front() != row.text.front() && has_prefix(row.text) && !has_prefix(next)) return next.front() != ' ';
  const bool is_same_case = is_lower(next.front()) || (is_upper(row.text.back()) && is_upper(Cursor(next).peek(1)));
  return is_same_case && (is_alpha(row.text.back()) || row.text.ends_with(',')) && !has_prefix(next);
}

/// Whether the break after `row` is beyond doubt, or in a line so weighty that a doubt must be told.
bool is_evident(const Sample& sample, const Row& row, std::size_t gap, std::string_view next) {
  return closes_what_is_open(row.text, next) || is_whole_elsewhere(sample, row.text, gap, next) ||
         (tells_of_trouble(row.text) && gap == row.end_spaces && !dangles(row.text));
}

/// Signs that lines go on. Many a line of its own shows one, or none but that it opens as no other does, so those are
/// kept apart.
struct Signs {
  int strong = 0;
  int lone = 0;

  void add(int weight) { (weight > 1 ? strong : lone) += std::max(weight, 1); }
};

/// What the rows say after which the next word did not fit.
struct WordBreaks {
  Signs signs;
  /// Breaks that a terminal would not have made, and those that it would.
  int early = 0;
  int full = 0;
  Proof proof;

  void add(const Sample& sample, const Row& row, std::string_view next, int weight, const Edge& edge) {
    const bool has_space = edge.gap_between(row, next) > 0U;
    const bool is_spaced_elsewhere = has_space && is_whole_elsewhere(sample, row.text, 1, next);
    if (is_spaced_elsewhere) weight += 2;
    proof.add(row.text, is_spaced_elsewhere || row.end_spaces == 1 || dangles(row.text) ||
                            closes_what_is_open(row.text, next) || is_kernel_line(row.text));
    signs.add(weight);
    if (!has_space || weight == 0 || row.has_width(edge.width - 1)) return;
    ++(!row.has_width(edge.width) || is_spaced_elsewhere || parts_two_words(row.text, next) ? early : full);
  }
};

/// A rest stands at the left, with no colour of its own. A row of base64 is none, though it fits on no other.
bool may_be_rest(const Row& row, const Edge& edge) {
  if (row.text.empty() || is_space(row.text.front()) || row.text.front() == '\x1b') return false;
  return !row.has_width(edge.width) || !row.is_one_word() || is_log_line(row.text);
}

/// Whether a line with the wording of `row` stands right above the next line of its log, and so has no rest.
bool ends_there_elsewhere(const Rows& rows, const Row& row) {
  const std::uint64_t wording = wording_of(row.text);
  const auto is_whole = [&](const Row& other, const Row& below) {
    const bool is_as_long = std::abs(std::ssize(other.text) - std::ssize(row.text)) < static_cast<int>(kNearEdge);
    return is_as_long && below.text.starts_with(row.text.front()) && wording_of(other.text) == wording &&
           open_alike(other.text, below.text);
  };
  return std::adjacent_find(rows.begin(), rows.end(), is_whole) != rows.end();
}

/// Only the lines of a log count, since filled prose is to stay as it is.
WordBreaks find_word_breaks(const Sample& sample, const Rows& rows, const Edge& edge) {
  WordBreaks breaks;
  int doubts_left = 2;
  Wordings wordings;
  std::string_view line;
  std::size_t rest_at = rows.size();
  for (std::size_t i = 0, looks = 0; i + 1 < rows.size() && looks < kMostLooks; ++i) {
    const Row& row = rows[i];
    const std::string_view next = rows[i + 1].text;
    if (i != rest_at) line = row.text;
    if (!may_be_rest(rows[i + 1], edge) || !edge.gap_between(row, next)) continue;
    ++looks;
    if (edge.starts.starts_line(line, next)) {
      const bool seems_cut =
          row.characters + kNearEdge / 2 > edge.width && wordings.is_new(row) && !ends_cleanly(row.text);
      if (seems_cut && (row.has_width(edge.width) || doubts_left-- > 0)) --breaks.signs.strong;
      continue;
    }
    rest_at = i + 1;
    const bool is_log = is_log_line(line) || (line.size() < 2 * kNearEdge && is_log_line(next));
    const bool is_list = !contains(line, " ") && rows[i + 1].is_one_word();
    if (!is_log || is_list || !wordings.is_new(row, next) || ends_there_elsewhere(rows, row)) continue;
    breaks.add(sample, row, next, weigh_rest(line, row, next) + (is_amid_its_kind(rows, i, line) ? 1 : 0), edge);
  }
  return breaks;
}

/// The same signs after rows with room left, where a clean text has as many as at the edge.
Signs find_needless_breaks(const Rows& rows, const Edge& edge) {
  Signs signs;
  Wordings wordings;
  for (std::size_t i = 0, looks = 0; i + 1 < rows.size() && looks < kMostLooks; ++i) {
    const Row& row = rows[i];
    const std::string_view next = rows[i + 1].text;
    if (!may_be_rest(rows[i + 1], edge)) continue;
    if (edge.gap_between(row, next)) {
      ++looks;
    } else if (row.characters >= edge.width / 2 && next.front() != row.text.front() &&
               !edge.starts.starts_line(row.text, next) && is_log_line(row.text) && wordings.is_new(row, next)) {
      signs.add(weigh_rest(row.text, row, next) + (is_amid_its_kind(rows, i, row.text) ? 1 : 0));
    }
  }
  return signs;
}

}  // namespace

bool is_wrapped_anywhere(const Sample& sample, const Rows& rows, const Edge& edge) {
  // A wrapped log may hold a table or a progress bar that is just as wide as the screen.
  int doubts_left = 4;
  int weight = is_usual_width(edge.width) ? 2 : 0;
  int rests = 0;
  int cuts = 0;
  Proof proof;
  Wordings wordings;
  for (std::size_t i = 0; i + 1 < rows.size() && weight > -kPlenty && rests + cuts < 2 * kPlenty; ++i) {
    const Row& row = rows[i];
    const std::string_view next = rows[i + 1].text;
    if (row.characters + kNearEdge < edge.width || row.columns() > edge.width) continue;
    const std::optional<std::size_t> gap = edge.gap_between(row, next);
    if (!gap) {
      if (weight < kPlenty && !next.empty() && is_filled(row, next, edge.width) && wordings.is_new(row)) weight -= 3;
    } else if (!wordings.is_new(row)) {
      continue;
    } else if (!edge.starts.starts_line(row.text, next)) {
      weight += weight < kPlenty ? weigh_break(sample, rows, i, *gap) : 0;
      proof.add(row.text, proof.holds() || is_usual_width(edge.width) || is_evident(sample, row, *gap, next));
      ++rests;
    } else if (*gap == 0) {
      if (!next.empty() && doubts_left-- > 0) --weight;
      if (!ends_cleanly(row.text)) ++cuts;
    }
  }
  return proof.holds() && weight >= kEnough && rests + 1 >= 2 * cuts;
}

bool is_wrapped_between_words(const Sample& sample, const Rows& rows, const Edge& edge) {
  WordBreaks breaks = find_word_breaks(sample, rows, edge);
  if (edge.width <= kWidestMail) ++breaks.signs.strong;
  if (!breaks.proof.holds() || breaks.signs.strong + breaks.signs.lone < kEnough) return false;
  const Signs needless = find_needless_breaks(rows, edge);
  if (breaks.signs.strong - needless.strong + std::max(breaks.signs.lone - needless.lone, 0) < kEnough) return false;
  if (breaks.early * 2 > breaks.full) return true;
  if (is_usual_width(edge.width)) return false;
  return breaks.early * 3 > breaks.full || !is_wrapped_anywhere(sample, rows, Edge{edge.width});
}

}  // namespace gpudiag::input
