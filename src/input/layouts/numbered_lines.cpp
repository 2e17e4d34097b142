#include <algorithm>

#include "base/lines.h"
#include "input/layouts/layouts.h"
#include "input/layouts/rewriter.h"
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

/// Follows the lines of a text, in which a run is lines whose labels rise.
class Run {
 public:
  /// False if `label` starts a new run.
  bool add(const std::optional<Label>& label) {
    const bool goes_on = label && length_ > 0 && label->number > last_.number;
    if (!goes_on) *this = {};
    if (!label) return false;
    const bool is_next = goes_on && label->number == last_.number + 1;
    const bool starts_text = !label->rest.empty() && !is_digit(label->rest.front()) && label->rest.front() > ' ';
    is_proven_ = is_proven_ || (label->mark == ':' && starts_text) ||
                 (is_next && (label->mark != last_.mark || label->mark == '\t'));
    last_ = *label;
    ++length_;
    return goes_on;
  }

  std::size_t length() const { return length_; }
  /// One line cannot tell `12:  File` of grep from that of Slurm's task 12. But no task, clock or PCI address has a
  /// letter or bracket right after its colon, or a line of context next to it.
  bool is_proven() const { return is_proven_; }

 private:
  /// Its `rest` is not kept valid.
  Label last_;
  std::size_t length_ = 0;
  bool is_proven_ = false;
};

/// Most lines are in proven runs. The others may be a command, a prompt or the names of files.
bool is_numbered(std::string_view sample) {
  Run run;
  std::size_t lines = 0;
  std::size_t numbered = 0;
  std::size_t unproven = 0;
  // The last line of a sample may be cut within its label.
  for (const std::string_view line : split(sample.substr(0, sample.rfind('\n')), '\n')) {
    if (is_gap(line)) continue;
    ++lines;
    unproven = run.add(label_of(line)) ? unproven + 1 : run.length();
    if (run.is_proven()) numbered += std::exchange(unproven, 0);
  }
  return 2 * numbered > lines;
}

class NumberedLines : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  bool step() override {
    const std::optional<std::string_view> line = read_line();
    if (!line) return false;
    const std::optional<Label> label = label_of(*line);
    const bool goes_on = !is_gap(*line) && run_.add(label);
    write(lines_read(), "", label && (goes_on || run_.is_proven() || next_line_goes_on()) ? label->rest : *line);
    return true;
  }

  bool next_line_goes_on() {
    constexpr std::size_t kLongestLabel = 64;
    return Run(run_).add(label_of(stream().head(kLongestLabel)));
  }

  Run run_;
};

class EndWatcher : public ByteSource {
 public:
  EndWatcher(ByteSource& source, const Layer& layer) : source_(source), layer_(layer) {}

  std::string_view read() override {
    const std::string_view bytes = source_.read();
    if (bytes.empty()) judge_end();
    end_ += bytes.substr(bytes.size() - std::min(bytes.size(), kEndBytes));
    end_.erase(0, end_.size() - std::min(end_.size(), kEndBytes));
    return bytes;
  }

 private:
  static constexpr std::size_t kEndBytes = 2048;
  static constexpr std::size_t kEndLines = 7;

  void judge_end() {
    std::size_t start = end_.size();
    for (std::size_t i = 0; i < kEndLines && start > 0; ++i) start = start_of_line(end_, start - 1);
    if (is_numbered(std::string_view(end_).substr(start))) {
      layer_.report("ends in lines numbered by grep -n, which may be misread there; give them as a file of their own");
    }
    end_.clear();
  }

  ByteSource& source_;
  const Layer& layer_;
  std::string end_;
};

}  // namespace

std::unique_ptr<ByteSource> watch_for_numbered_end(ByteSource& source, const Layer& layer) {
  return std::make_unique<EndWatcher>(source, layer);
}

std::unique_ptr<ByteSource> open_numbered_lines(Stream& stream, std::string_view sample, const Layer& /*layer*/) {
  return is_numbered(sample) ? std::make_unique<NumberedLines>(stream) : nullptr;
}

}  // namespace gpudiag::input
