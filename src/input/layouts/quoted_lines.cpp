#include <algorithm>

#include "base/strings.h"
#include "input/layouts/layouts.h"
#include "input/layouts/rewriter.h"

namespace gpudiag::input {
namespace {

/// The `>` signs that a line starts with, and the spaces before and between them.
std::string_view mark_of(std::string_view line) {
  const std::size_t last = line.substr(0, line.find_first_not_of("> ")).rfind('>');
  return line.substr(0, last == std::string_view::npos ? 0 : last + 1);
}

class QuotedLines : public LineRewriter {
 public:
  QuotedLines(Stream& stream, std::string_view mark, bool has_gap)
      : LineRewriter(stream), mark_(mark), has_gap_(has_gap) {}

 private:
  void rewrite(std::string_view line) override {
    if (consume(line, mark_) && has_gap_) consume(line, " ");
    write(lines_read(), "", line);
  }

  std::string mark_;
  bool has_gap_;
};

}  // namespace

/// `> ` and `>> ` are prefixes. The other marks can be told from Python's prompt, or from indented text, only by
/// standing before most lines.
std::unique_ptr<ByteSource> open_quoted_lines(Stream& stream, std::string_view sample, const Layer& /*layer*/) {
  if (!contains(sample, "\n>") && !contains(sample, "\n >")) return nullptr;
  std::vector<std::string_view> lines = split(sample, '\n');
  std::erase_if(lines, [](std::string_view line) { return trim(line).empty(); });
  // What most lines have in common, the middle one has if they stand together.
  const std::string_view mark = mark_of(lines.at(lines.size() / 2));
  if (mark.empty()) return nullptr;
  const std::size_t all_lines = lines.size();
  std::erase_if(lines, [&](std::string_view line) { return !line.starts_with(mark); });
  if (4 * lines.size() < 3 * all_lines) return nullptr;
  const bool has_gap = std::all_of(lines.begin(), lines.end(), [&](std::string_view line) {
    return mark_of(line) != mark || line.size() == mark.size() || is_space(line[mark.size()]);
  });
  const bool is_prefix = has_gap && mark.starts_with('>') && !contains(mark, ">>>");
  return is_prefix ? nullptr : std::make_unique<QuotedLines>(stream, mark, has_gap);
}

}  // namespace gpudiag::input
