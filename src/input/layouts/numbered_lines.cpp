#include "input/layouts/numbered_lines.h"

#include <algorithm>
#include <vector>

#include "base/strings.h"
#include "input/layouts/layouts.h"
#include "input/layouts/rewriter.h"
#include "input/limits.h"
#include "input/prefixes/cursor.h"
#include "input/text/terminal_codes.h"

namespace gpudiag::input {
namespace {

/// `12:` from grep -n, `13-` on its lines of context, or `    14` and a tab from cat -n
struct Label {
  int number = 0;
  char mark = 0;
  std::string_view rest;
};

void skip_colours(Cursor& cursor) {
  while (cursor.peek() == '\x1b') cursor = Cursor(cursor.rest().substr(escape_sequence_length(cursor.rest())));
}

std::optional<Label> label_of(std::string_view line) {
  constexpr std::size_t kWidthOfCat = 6;
  Cursor cursor(line);
  const bool is_padded = cursor.eat_spaces() > 0;
  skip_colours(cursor);
  const auto number = cursor.peek() == '0' ? std::nullopt : cursor.eat_number();
  if (!number) return std::nullopt;
  const bool fits_cat = line.size() - cursor.rest().size() == kWidthOfCat;
  skip_colours(cursor);
  const char mark = cursor.peek();
  if (!(fits_cat && cursor.eat('\t')) && (is_padded || !cursor.eat_any_of(":-"))) return std::nullopt;
  skip_colours(cursor);
  return Label{*number, mark, cursor.rest()};
}

/// Blank, or what grep puts between groups of lines.
bool is_gap(std::string_view line) {
  Cursor cursor(trim(line));
  skip_colours(cursor);
  cursor.eat("--");
  skip_colours(cursor);
  return cursor.at_end();
}

/// A date, a clock or a PCI address has one or two more digits after its first mark.
bool is_start_of_number(const Label& label) {
  const std::size_t digits = Cursor(label.rest).eat_while(is_digit).size();
  return digits == 1 || digits == 2;
}

/// One line cannot tell `12:  File` of grep from that of Slurm's task 12. But a task has a space after its colon, an
/// item of a list has one after its dash, and a table with an index holds only numbers.
bool speaks_for_itself(const Label& label, bool follows_on) {
  if (label.mark == '\t') return (follows_on || label.number == 1) && std::ranges::any_of(label.rest, is_alpha);
  Cursor rest(label.rest);
  // Of all that opens with digits, only the loader's `5580: ` cannot be part of a longer label.
  if (is_digit(rest.peek())) return rest.eat_number(3) && rest.eat(':') && is_space(rest.peek());
  if (label.mark == ':') return rest.peek() > ' ';
  // `1-gpu:` is a host, and `25-Dec-2026` a date.
  const bool is_name = std::ranges::any_of(rest.eat_while(is_name_character), is_digit) || rest.peek() == ':';
  return follows_on && !is_name && Cursor(label.rest).eat_spaces() != 1;
}

/// Follows the lines of a text, in which a run is lines whose labels rise.
class Run {
 public:
  /// False if `label` starts a new run.
  bool add(const std::optional<Label>& label) {
    const bool goes_on = label && length_ > 0 && label->number > last_.number;
    if (!goes_on) *this = {};
    if (!label) return false;
    const bool is_next = goes_on && label->number == last_.number + 1;
    is_proven_ = is_proven_ || (is_next && label->mark != last_.mark) || speaks_for_itself(*label, is_next);
    last_ = *label;
    ++length_;
    return goes_on;
  }

  std::size_t length() const { return length_; }
  /// By a label that speaks for itself, or by a line of context next to one that matched.
  bool is_proven() const { return is_proven_; }

 private:
  /// Its `rest` is not kept valid.
  Label last_;
  std::size_t length_ = 0;
  bool is_proven_ = false;
};

/// A run by the numbers of its lines in the text. `length` leaves out the gaps.
struct Span {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  std::size_t length = 0;
};

struct Numbering {
  /// The proven ones.
  std::vector<Span> runs;
  std::size_t lines = 0;
};

Numbering find_runs(std::string_view text) {
  Numbering found;
  Run run;
  std::uint64_t number = 0;
  std::uint64_t first = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    if (is_gap(line)) continue;
    ++found.lines;
    if (!run.add(label_of(line))) first = number;
    if (!run.is_proven()) continue;
    if (found.runs.empty() || found.runs.back().first != first) found.runs.emplace_back();
    found.runs.back() = {first, number, run.length()};
  }
  return found;
}

class NumberedLines : public LineRewriter {
 public:
  using LineRewriter::LineRewriter;

 private:
  void rewrite(std::string_view line) override {
    const std::optional<Label> label = label_of(line);
    const bool goes_on = !is_gap(line) && run_.add(label);
    write(lines_read(), "", label && (goes_on || run_.is_proven() || next_line_goes_on()) ? label->rest : line);
  }

  bool next_line_goes_on() {
    constexpr std::size_t kLongestLabel = 64;
    return Run(run_).add(label_of(stream().head(kLongestLabel)));
  }

  Run run_;
};

/// Leaves all other lines as they are, since they may have the labels of tasks.
class NumberedRuns : public LineRewriter {
 public:
  NumberedRuns(Stream& stream, std::vector<Span> runs) : LineRewriter(stream), runs_(std::move(runs)) {}

 private:
  void rewrite(std::string_view line) override {
    if (next_ < runs_.size() && lines_read() > runs_[next_].last) ++next_;
    const bool is_in_run = next_ < runs_.size() && lines_read() >= runs_[next_].first;
    const std::optional<Label> label = is_in_run ? label_of(line) : std::nullopt;
    write(lines_read(), "", label ? label->rest : line);
  }

  std::vector<Span> runs_;
  std::size_t next_ = 0;
};

}  // namespace

bool has_line_number(std::string_view line) {
  const std::optional<Label> label = label_of(line);
  return label && !is_start_of_number(*label);
}

bool is_numbered_run(std::initializer_list<std::string_view> lines) {
  Run run;
  for (const std::string_view line : lines) run.add(label_of(line));
  return run.length() == lines.size() && run.is_proven();
}

std::unique_ptr<ByteSource> open_numbered_lines(Stream& stream, std::string_view sample, const Layer& /*layer*/) {
  // The last line of a sample may be cut within its label.
  const Numbering numbering = find_runs(sample.substr(0, sample.rfind('\n')));
  std::size_t numbered = 0;
  for (const Span& run : numbering.runs) numbered += run.length;
  // The other lines may be a command, a prompt or the names of files.
  return 2 * numbered > numbering.lines ? std::make_unique<NumberedLines>(stream) : nullptr;
}

std::unique_ptr<ByteSource> open_numbered_runs(Stream& stream, std::string_view sample, const Layer& /*layer*/) {
  if (sample.size() >= kSampleBytes) return nullptr;
  std::vector<Span> runs = find_runs(sample).runs;
  std::erase_if(runs, [](const Span& run) { return run.length == 1; });
  return runs.empty() ? nullptr : std::make_unique<NumberedRuns>(stream, std::move(runs));
}

}  // namespace gpudiag::input
