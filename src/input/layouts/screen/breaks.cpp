#include "input/layouts/screen/breaks.h"

#include <algorithm>
#include <array>
#include <string>

#include "base/strings.h"
#include "input/layouts/screen/line_starts.h"
#include "input/prefixes/cursor.h"

namespace gpudiag::input {
namespace {

std::ptrdiff_t count(std::string_view text, char c) { return std::count(text.begin(), text.end(), c); }
bool is_one_of(char c, std::string_view choices) { return choices.find(c) != std::string_view::npos; }
std::string_view tail(std::string_view row, std::size_t bytes) {
  return row.substr(row.size() - std::min(bytes, row.size()));
}
std::string_view last_word(std::string_view row) { return row.substr(row.rfind(' ') + 1); }

bool is_plain_word(std::string_view word) {
  if (word.size() > 1 && is_one_of(word.back(), ".,")) word.remove_suffix(1);
  return std::all_of(word.begin(), word.end(), is_lower);
}

bool is_common_word(std::string_view word) {
  constexpr std::array<std::string_view, 20> kWords{"the",  "of",   "and",  "to", "is",  "for",   "that",
                                                    "with", "this", "from", "by", "not", "which", "are",
                                                    "was",  "if",   "be",   "or", "you", "have"};
  return word.size() <= 5 && std::find(kWords.begin(), kWords.end(), lower(word)) != kWords.end();
}

/// Unlike a path, it has many capitals.
bool is_base64_token(std::string_view word) {
  return std::count_if(word.begin(), word.end(), is_upper) * 10 >= std::ssize(word) &&
         std::all_of(word.begin(), word.end(),
                     [](char c) { return is_alpha(c) || is_digit(c) || is_one_of(c, "+/="); });
}

/// A bracket that opens at the very end starts a block of lines.
bool leaves_open(std::string_view row) {
  if (is_one_of(row.back(), "([{")) row.remove_suffix(1);
  std::array<std::uint32_t, 256> seen{};
  for (const unsigned char c : row) ++seen[c];
  const auto is_open = [&](unsigned char opening, unsigned char closing) {
    return seen[opening] > seen[closing] ||
           (seen[opening] > 0 && row.rfind(static_cast<char>(opening)) > row.rfind(static_cast<char>(closing)));
  };
  const bool is_in_template = seen['<'] > seen['>'] && !contains(row, " < ") && !contains(row, "<<");
  return is_open('(', ')') || is_in_template || (is_open('[', ']') && seen['\x1b'] == 0) || seen['"'] % 2 == 1;
}

/// A joining mark, a lone letter, or less than all of an address that is padded with zeros.
bool ends_in_a_fragment(std::string_view row) {
  constexpr std::size_t kShortAddress = 8;
  constexpr std::size_t kAddress = 16;
  const std::string_view word = last_word(row);
  const std::string_view digits = word.substr(word.find_last_not_of("0123456789abcdef") + 1);
  const bool is_padded = digits.starts_with("0000") && !contains(word, ".");
  if (is_padded && digits.size() != kShortAddress && digits.size() < kAddress) return true;
  return is_one_of(row.back(), "/=_-") || (word.size() == 1 && is_lower(word.front()));
}

/// Whether the last word of `row` goes on where the same text stands elsewhere.
bool goes_on_elsewhere(const Sample& sample, std::string_view row) {
  constexpr std::size_t kContext = 8;
  const std::string_view end = tail(row, kContext);
  if (!is_alpha(end.back())) return false;
  for (std::string_view rest = after(sample.text, end); !rest.empty(); rest = after(rest, end)) {
    if (!is_space(rest.front())) return is_lower(rest.front());
  }
  return false;
}

}  // namespace

bool closes_what_is_open(std::string_view row, std::string_view next) {
  const auto spans = [&](std::string_view pair) {
    const std::size_t first = next.find_first_of(pair);
    return first != std::string_view::npos && next[first] == pair[1] && count(row, pair[0]) > count(row, pair[1]);
  };
  const auto quotes = [&](char mark) { return count(row, mark) % 2 == 1 && count(next, mark) % 2 == 1; };
  return spans("()") || spans("[]") || quotes('"') || (quotes('`') && contains(row, " `") && !contains(next, "```"));
}

bool splits_a_word(std::string_view row, std::string_view next) {
  const char first = next.front();
  const char second = Cursor(next).peek(1);
  if (first == ' ') return is_alpha(second) || is_digit(second);
  if (is_one_of(first, ",.:;)]}_='\"")) return true;
  if (is_upper(first)) return is_upper(row.back()) && !is_lower(second);
  // A word before a colon labels a line.
  return (is_lower(first) || is_digit(first)) && (is_name_character(row.back()) || row.ends_with('/')) &&
         !before(next, " ").ends_with(':');
}

bool parts_two_words(std::string_view row, std::string_view next) {
  const std::string_view first = before(next, " ");
  const bool opens_anew = is_upper(next.front()) && is_lower(Cursor(next).peek(1));
  if (row.ends_with(',') && contains(row, ", ") && is_alpha(next.front())) return true;
  if (!is_alpha(next.front())) return dangles(row) && is_one_of(next.front(), "/\"[(") && !row.ends_with(',');
  if (opens_anew && row.ends_with(':') && !row.ends_with("::")) return true;
  return is_common_word(last_word(row)) || (first.size() > 2 && is_common_word(first));
}

bool is_whole_elsewhere(const Sample& sample, std::string_view row, std::size_t gap, std::string_view next) {
  constexpr std::size_t kContext = 4;
  const std::string joint = std::string(tail(row, kContext)).append(gap, ' ').append(next.substr(0, kContext));
  return std::any_of(joint.begin(), joint.end(), is_alpha) && contains(sample.text, joint);
}

int weigh_rest(std::string_view line, const Row& row, std::string_view next) {
  int weight = (closes_what_is_open(row.text, next) ? 2 : 0) + (dangles(row.text) ? 2 : 0);
  const bool is_in_sentence = is_lower(next.front()) && !before(next, " ").ends_with(':') && !ends_cleanly(row.text);
  if (is_in_sentence || parts_two_words(row.text, next) || next.front() == '(' || row.text.ends_with(':')) ++weight;
  if (is_in_sentence && is_lower(row.text.back()) && is_plain_word(before(next, " "))) ++weight;
  if (row.end_spaces == 1) ++weight;
  if (!has_prefix(line) || has_prefix(next)) return weight;
  return weight + (is_kernel_line(line) ? 2 : 1);
}

bool dangles(std::string_view row) {
  constexpr std::array<std::string_view, 9> kWords{"a", "an", "in", "at", "AT", "as", "File", "line", "="};
  const std::string_view word = last_word(row);
  return word.ends_with(',') || is_common_word(word) || std::find(kWords.begin(), kWords.end(), word) != kWords.end();
}

bool ends_cleanly(std::string_view row) {
  const bool is_drawn = row.back() == '|' || tail(row, 3).find_first_not_of(row.back()) == std::string_view::npos;
  if (!is_ascii(row.back()) || (is_drawn && !is_digit(row.back())) || row.ends_with("*/")) return true;
  return is_one_of(row.back(), ".,!?)]}>+;\\") && !leaves_open(row);
}

int weigh_loose_end(const Sample& sample, const Row& row) {
  constexpr std::size_t kLastColumns = 16;
  const bool is_open = leaves_open(row.text);
  // A progress bar fills the screen.
  if (contains(row.text, "%|") || contains(row.text, "\r")) return 0;
  // A container's runtime stores a long line in pieces of one size.
  if (contains(row.text, " stdout P ") || contains(row.text, " stderr P ")) return 0;
  // The last column of a table may be set flush right.
  if (!is_open && (contains(tail(row.text, kLastColumns), "  ") || contains(trim_left(row.text), "\t"))) return 0;
  if (!is_log_line(row.text)) return contains(row.text, " ") ? 1 : 0;
  const bool is_abrupt = row.end_spaces > 0 || dangles(row.text) || ends_in_a_fragment(row.text);
  return 2 + (is_open ? 1 : 0) + (is_abrupt || goes_on_elsewhere(sample, row.text) ? 1 : 0);
}

std::uint64_t shape_of_end(std::string_view row) {
  constexpr std::size_t kLastColumns = 24;
  // Random names and base64 have these marks anywhere.
  const std::string_view in_words = is_base64_token(last_word(row)) ? "_-+/" : "_-";
  std::uint64_t shape = 0;
  for (const char c : tail(row, kLastColumns)) {
    shape = shape * 2 + (is_alpha(c) || is_digit(c) || is_one_of(c, in_words) ? 1 : 0);
  }
  return shape;
}

std::uint64_t wording_of_end(std::string_view row) {
  const std::size_t last_but_one = row.find_last_not_of(' ', row.rfind(' '));
  return wording_of(row.substr(row.rfind(' ', last_but_one) + 1));
}

}  // namespace gpudiag::input
