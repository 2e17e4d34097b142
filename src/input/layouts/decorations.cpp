#include "input/layouts/decorations.h"

#include <array>

#include "base/lines.h"
#include "base/strings.h"
#include "input/layouts/rewriter.h"

namespace gpudiag::input {
namespace {

std::string_view without_spelled_end(std::string_view line) {
  constexpr std::array<std::string_view, 4> kEnds{"^M", "<br>", "<br/>", "<br />"};
  for (const std::string_view end : kEnds) {
    while (line.ends_with(end)) line.remove_suffix(end.size());
  }
  return line;
}

bool has_spelled_end(std::string_view sample) {
  for (const std::string_view start : {"^M", "<br"}) {
    for (std::size_t at = find_part(sample, start); at < sample.size(); at = find_part(sample, start)) {
      const std::string_view rest_of_line = before(sample.substr(at), "\n");
      const std::string_view text = trim_right(rest_of_line);
      if (without_spelled_end(text).size() < text.size()) return true;
      sample.remove_prefix(at + rest_of_line.size());
    }
  }
  return false;
}

bool is_only_tags(std::string_view text) {
  for (text = trim(text); text.starts_with('<') && contains(text, ">"); text = trim_left(after(text, ">"))) {
  }
  return text.empty();
}

std::size_t find_pre_tag(std::string_view text) {
  std::size_t at = text.find('<');
  while (at < text.size() && !text.substr(at).starts_with("<pre") && !text.substr(at).starts_with("</pre>")) {
    at = text.find('<', at + 1);
  }
  return at;
}

/// A browser saves a page of plain text with its first and last line on the lines of `<pre>` and `</pre>`.
std::string split_at_pre_tags(std::string_view line) {
  std::string lines;
  while (!line.empty()) {
    const std::string_view piece = line.substr(0, find_pre_tag(line));
    if (!is_only_tags(piece)) lines.append(piece).push_back('\n');
    line = after(line.substr(piece.size()), ">");
  }
  return lines;
}

class ViewerMarks : public LineRewriter {
 public:
  ViewerMarks(Stream& stream, bool is_page) : LineRewriter(stream), is_page_(is_page) {}

 private:
  void rewrite(std::string_view line) override {
    const std::string_view text = without_spelled_end(trim_right(line));
    if (is_page_ && find_pre_tag(text) < text.size()) {
      write_message(lines_read(), "", split_at_pre_tags(text));
    } else {
      write(lines_read(), "", text);
    }
  }

  bool is_page_;
};

/// `python : TEXT`, a line with the position in the user's language, `+ COMMAND`, and more up to its end.
class PowerShellRecords : public LineRewriter {
 public:
  using LineRewriter::LineRewriter;

 private:
  void rewrite(std::string_view line) override {
    std::string_view text = line.substr(before(line, " ").size());
    if (in_record_ && stream().head(2) == "+ ") {
      skip_rest_of_record();
    } else if (!in_record_ && consume(text, " : ") && record_follows()) {
      in_record_ = true;
      write(lines_read(), "", text);
    } else {
      write(lines_read(), "", line);
    }
  }

  /// The text may be wrapped, so the command can be a few lines down.
  bool record_follows() {
    constexpr std::size_t kLongestRecord = 2048;
    constexpr std::size_t kMostLinesToCommand = 4;
    const std::string_view ahead = stream().head(kLongestRecord);
    const std::string_view to_command = before(ahead, "\n+ ");
    const std::string_view up_to_end = before(ahead, before(kEndOfPowerShellRecord, ":"));
    return to_command.size() < up_to_end.size() && ahead.substr(up_to_end.size()).starts_with(kEndOfPowerShellRecord) &&
           count_lines(to_command) < kMostLinesToCommand;
  }

  void skip_rest_of_record() {
    std::optional<std::string_view> line = read_line();
    while (line && !contains(*line, kEndOfPowerShellRecord)) line = read_line();
    if (trim(before(stream().head(3), "\n")).empty()) read_line();
    fill_to_last_line();
    in_record_ = false;
  }

  bool in_record_ = false;
};

}  // namespace

std::unique_ptr<ByteSource> open_decorated(Stream& stream, std::string_view sample, const Layer& /*layer*/) {
  const bool is_page = sample.starts_with('<') && contains(sample, "<pre");
  if (is_page || has_spelled_end(sample)) return std::make_unique<ViewerMarks>(stream, is_page);
  return contains(sample, kEndOfPowerShellRecord) ? std::make_unique<PowerShellRecords>(stream) : nullptr;
}

}  // namespace gpudiag::input
