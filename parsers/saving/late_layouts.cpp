// The layout of a file is judged by its start. This says so when lines of another one turn up undecoded.

#include <algorithm>
#include <array>

#include "base/strings.h"
#include "scan/parser.h"

namespace gpudiag {
namespace {

constexpr std::string_view kDockerRecord = "{\"log\":\"";
constexpr std::string_view kJournalField = "__REALTIME_TIMESTAMP";
/// How the lines of stacks go on after a number. Messages of one line are read in spite of it.
constexpr std::array<std::string_view, 5> kNumberedFrames{":    (Python) ", ":  File \"", ":#1 ",
                                                          ":frame #1:", ":Thread "};

/// Slurm's labels have a space of their own after the colon, and so never fit.
bool is_numbered_frame(std::string_view line, std::string_view above) {
  const auto number = parse_int(consume_while(line, is_digit));
  const auto number_above = parse_int(consume_while(above, is_digit));
  return number && number_above == *number - 1 && (above.starts_with(':') || above.starts_with('-')) &&
         std::ranges::any_of(kNumberedFrames, [&](std::string_view frame) { return line.starts_with(frame); });
}

std::string_view layout_of(const Line& line, const Sink& sink) {
  if (line.text.starts_with(kDockerRecord)) return "Docker's JSON records";
  const bool is_json = line.text.starts_with('{') || trim_left(line.text).starts_with('"');
  if (is_json ? contains(line.text, kJournalField) : before(line.text, "=") == kJournalField) return "journal records";
  return is_numbered_frame(line.raw, sink.line_above(1)) ? "lines numbered by grep -n" : "";
}

void note_late_layout(const Line& line, Sink& sink) {
  const std::string_view layout = layout_of(line, sink);
  if (layout.empty()) return;
  sink.problem("has " + std::string(layout) + " among other text, where they may be misread; give them as a file " +
               "of their own");
}

}  // namespace

LineFormat late_layout_format() {
  std::vector<std::string_view> triggers{kDockerRecord, kJournalField};
  triggers.insert(triggers.end(), kNumberedFrames.begin(), kNumberedFrames.end());
  return {.name = "late-layouts",
          .triggers = std::move(triggers),
          .create = create_stateless<note_late_layout>,
          .per_writer = false};
}

}  // namespace gpudiag
