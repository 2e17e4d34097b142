#include "input/layouts/screen/line_starts.h"

#include <algorithm>
#include <array>

#include "base/strings.h"
#include "input/layouts/screen/row.h"
#include "input/prefix.h"
#include "input/prefixes/forms.h"

namespace gpudiag::input {
namespace {

constexpr std::size_t kOpeningLength = 10;
constexpr std::size_t kShortestRule = 3;
constexpr std::size_t kMostOpenings = 4096;

bool is_word_character(char c) { return is_alpha(c) || is_digit(c); }

/// FNV-1a over the first characters. All numbers, decimal or hexadecimal, count as one and the same.
std::uint64_t hash_opening(std::string_view row) {
  std::size_t length = kOpeningLength;
  std::uint64_t hash = 0xcbf29ce484222325;
  for (Cursor cursor(row); !cursor.at_end() && length > 0; --length) {
    char c = cursor.peek();
    Cursor number = cursor;
    const std::string_view digits = number.eat_while([](char d) { return is_hex_digit(d) || d == 'x'; });
    if (is_digit(c) || (digits.size() > 1 && is_digit(digits[1])) || (!digits.empty() && is_digit(digits.back()))) {
      cursor = number;
      c = '0';
    } else {
      cursor.eat(c);
    }
    hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  }
  return hash;
}

std::string_view prefix_of(std::string_view row) {
  Origin origin;
  return row.substr(0, row.size() - strip_prefixes(row, origin).size());
}

/// `--------`, `===`
bool is_rule(std::string_view text) {
  return text.size() >= kShortestRule && contains("-=*_#~", text.substr(0, 1)) &&
         text.find_first_not_of(text.front()) == std::string_view::npos;
}

bool is_base64(std::string_view text) {
  return std::all_of(text.begin(), text.end(), [](char c) { return is_word_character(c) || c == '+' || c == '/'; });
}

bool is_box_edge(char c) { return c == '|' || c == '+'; }

/// The rows of a table or a hex dump have their gaps and marks in the same columns.
bool lines_up(std::string_view line, std::string_view row) {
  constexpr std::size_t kFewestColumns = 40;
  const std::size_t columns = std::min(line.size(), row.size());
  if (columns < kFewestColumns) return false;
  if (is_box_edge(line.front()) && is_box_edge(row.front()) && is_box_edge(line.back()) && is_box_edge(row.back())) {
    return line.size() == row.size();
  }
  std::size_t shared = 0;
  std::size_t differing = 0;
  for (std::size_t i = 0; i < columns; ++i) {
    const bool above = !is_word_character(line[i]);
    const bool below = !is_word_character(row[i]);
    shared += above && line[i] == row[i] ? 1 : 0;
    differing += above != below ? 1 : 0;
  }
  return shared >= 3 && shared > 3 * differing;
}

/// Whether `line` opens with three words of nothing but letters.
bool has_plain_words(std::string_view line) {
  Cursor cursor(line);
  int words = 0;
  while (words < 3 && !cursor.eat_while(is_alpha).empty() && cursor.eat(' ')) ++words;
  return words == 3;
}

/// `ValueError: `, `torch.OutOfMemoryError: `, but not `ryError: `
bool names_an_exception(std::string_view row) {
  Cursor cursor(row);
  const std::string_view name = cursor.eat_while(is_name_character);
  const bool is_whole = is_upper(row.front()) || name.starts_with("torch.") || name.starts_with("nccl");
  return is_whole && name.size() > std::string_view("Error").size() && name.ends_with("Error") && cursor.eat(':');
}

/// `user@host:~$`, `(base) [root@host tmp]#`, `user@host ~ %`, `bash-5.1$`
bool has_shell_prompt(std::string_view row) {
  constexpr std::size_t kLongestEnvironment = 40;
  Cursor cursor(row);
  if (cursor.eat('(') && !(cursor.eat_through(')', kLongestEnvironment) && cursor.eat(' '))) return false;
  cursor.eat('[');
  if (cursor.eat_while(is_name_character).empty()) return false;
  if (cursor.eat('$')) return cursor.eat_gap();
  if (!cursor.eat('@') || cursor.eat_while(is_name_character).empty() || !cursor.eat_any_of(": ")) return false;
  cursor.eat_while([](char c) { return c != ' ' && c != '$' && c != '#'; });
  cursor.eat(' ');
  return cursor.eat_any_of("$#%") && cursor.eat_gap();
}

/// `src/train.py:12:`
bool opens_with_place(std::string_view row) {
  Cursor cursor(row);
  const std::string_view file = cursor.eat_while([](char c) { return is_name_character(c) || c == '/'; });
  return contains(file, ".") && cursor.eat(':') && cursor.eat_number() && cursor.eat(':');
}

/// Whether both are entries of one list: of paths, checksums, places in files, fields between tabs, or tests with the
/// progress at the right.
bool are_listed_alike(std::string_view line, std::string_view row) {
  constexpr std::size_t kShortestChecksum = 32;
  const auto is_path = [](std::string_view text) { return text.starts_with('/') && !contains(text, " "); };
  const auto has_fields = [](std::string_view text) { return contains(before(text, " "), "\t"); };
  if ((is_path(row) && is_path(line)) || (has_fields(row) && has_fields(line))) return true;
  if (opens_with_place(row) && opens_with_place(line)) return true;
  const auto digits = [](std::string_view text) { return Cursor(text).eat_while(is_hex_digit).size(); };
  if (digits(row) >= kShortestChecksum && digits(row) == digits(line)) return true;
  return line.ends_with("%]") && row.ends_with("%]");
}

/// Whether `row` opens as lines of runtimes, debuggers, the journal and shells do. Such a line may come only once, and
/// so cannot be learnt.
bool has_common_opening(std::string_view row) {
  constexpr std::array<std::string_view, 14> kOpenings{
      "Traceback (",        "NVRM: ",       "```",       "(gdb)",     "frame #",
      "terminate called",   "Fatal Python", "Thread ",   "Aborted (", "Current thread ",
      "Segmentation fault", "$ ",           "-- Reboot", "-- Boot "};
  const auto opens = [&](std::string_view opening) { return row.starts_with(opening); };
  return std::any_of(kOpenings.begin(), kOpenings.end(), opens) || names_an_exception(row) || has_shell_prompt(row) ||
         (row.front() == '#' && is_digit(Cursor(row).peek(1)) && contains(row.substr(0, 5), " "));
}

}  // namespace

void LineStarts::learn(std::string_view row) {
  if (openings_.size() >= kMostOpenings || row.empty()) return;
  const std::string_view prefix = prefix_of(row);
  openings_.insert(hash_opening(prefix.empty() ? row : prefix));
}

bool LineStarts::starts_line(std::string_view line, std::string_view row) const {
  // `line` grows with each row, so no test may read all of it.
  const std::string_view head = line.substr(0, kWidestScreen);
  if (row.empty() || is_base64(head)) return true;
  if (is_rule(head) || is_rule(row.substr(0, kShortestRule)))
    return row.front() != line.back() && (!is_box_edge(line.front()) || line.back() == '|');
  const bool is_in_open_box = is_box_edge(line.front()) && !is_box_edge(line.back());
  if (is_in_open_box && is_box_edge(row.back()) && !is_box_edge(row.front())) return false;
  if (row.starts_with("  ") || row.starts_with('\t')) return !line.ends_with(' ');
  if (row.starts_with(' ') && line.starts_with(' ') && !line.starts_with("  ") && !has_prefix(head)) return true;
  if ((row.starts_with("# ") || row.starts_with("#\t")) && line.starts_with('#')) return true;
  if (open_alike(head, row) || lines_up(line, row) || are_listed_alike(head, row) || has_common_opening(row))
    return true;
  const std::string_view prefix = prefix_of(row);
  if (prefix.empty()) {
    // A rest can look like a line of plain words or numbers elsewhere in a report.
    const bool is_plain = is_lower(row.front()) || is_digit(row.front());
    return openings_.contains(hash_opening(row)) && !(is_plain && has_prefix(head));
  }
  return has_prefix(head) || openings_.contains(hash_opening(prefix)) || starts_with_sure_prefix(Cursor(row));
}

bool open_alike(std::string_view row, std::string_view other) { return hash_opening(row) == hash_opening(other); }

bool has_prefix(std::string_view row) { return !prefix_of(row).empty(); }

bool is_kernel_line(std::string_view row) {
  Origin origin;
  strip_prefixes(row, origin);
  return origin.program == "kernel";
}

bool is_log_line(std::string_view line) {
  line = trim_left(line.substr(0, kWidestScreen));
  if (line.empty()) return false;
  if (has_common_opening(line) || starts_with_sure_prefix(Cursor(line))) return true;
  constexpr std::array<std::string_view, 10> kMarks{
      "File \"", " 0x", "(0x", "Error: ", "Warning: ", ".py:", "::", "INFO", "WARN", "ERROR"};
  if (std::any_of(kMarks.begin(), kMarks.end(), [&](std::string_view mark) { return contains(line, mark); }))
    return true;
  if (is_base64(line) || contains(line, "://") || has_plain_words(line)) return false;
  const bool has_numbers = std::count_if(line.begin(), line.end(), is_digit) >= 4;
  return (has_numbers && line.find_first_of("[=:") != std::string_view::npos) ||
         std::count(line.begin(), line.end(), '/') >= 4;
}

bool tells_of_trouble(std::string_view row) {
  constexpr std::array<std::string_view, 8> kWords{
      "Error", "ERROR", "error: ", "Warning: ", "NCCL WARN", "failed", "Assert", "Could not"};
  return std::any_of(kWords.begin(), kWords.end(), [&](std::string_view word) { return contains(row, word); });
}

std::uint64_t wording_of(std::string_view row) {
  // Leaving out all that a number can hold is far quicker than finding the numbers, and tells rows apart as well.
  static constexpr std::array<std::uint8_t, 256> kInNumbers = [] {
    std::array<std::uint8_t, 256> table{};
    for (const unsigned char c : std::string_view("0123456789abcdefABCDEFx.-")) table[c] = 1;
    return table;
  }();
  std::uint64_t hash = 0;
  for (const unsigned char c : row) hash = kInNumbers[c] != 0 ? hash : hash * 33 + c;
  return hash;
}

}  // namespace gpudiag::input
