// The layout of a file is judged by its start and its end. This says so when lines of another one turn up undecoded.

#include "base/strings.h"
#include "input/layouts/decorations.h"
#include "input/layouts/numbered_lines.h"
#include "scan/parser.h"

namespace gpudiag {
namespace {

constexpr std::string_view kDockerRecord = "{\"log\":\"";
constexpr std::string_view kJournalField = "__REALTIME_TIMESTAMP";

[[gnu::cold]] void report(std::string_view layout, Sink& sink) {
  sink.problem("has " + std::string(layout) + " among other text, where they may be misread; give them as a file " +
               "of their own");
}

void note_record(const Line& line, Sink& sink) {
  const bool is_json = line.text.starts_with('{') || trim_left(line.text).starts_with('"');
  const std::string_view prefix = line.raw.substr(0, static_cast<std::size_t>(line.text.data() - line.raw.data()));
  if (is_json ? contains(line.text, kJournalField) : before(line.text, "=") == kJournalField) {
    report("journal records", sink);
  } else if (line.text.starts_with('{') && contains(line.text, "\"log\":")) {
    report("Docker's JSON records", sink);
  } else if (contains(prefix, " P ")) {
    report("lines that Kubernetes split", sink);
  } else if (trim_left(line.text) == input::kEndOfPowerShellRecord) {
    report("error records of PowerShell", sink);
  }
}

/// Spares a flood of errors the closer look, whether its lines open with a word, a bracket or a date.
bool may_be_numbered(std::string_view raw) {
  constexpr std::string_view kDate = "2026-12-";
  if (raw.empty() || (!is_digit(raw.front()) && raw.front() != ' ')) return false;
  return raw.size() < kDate.size() || raw[kDate.find('-')] != '-' || raw[kDate.rfind('-')] != '-';
}

[[gnu::noinline]] bool is_in_numbered_run(const Line& line, const Sink& sink) {
  if (!input::has_line_number(line.raw)) return false;
  if (input::is_numbered_run({sink.line_above(1), line.raw})) return true;
  if (!input::is_numbered_run({line.raw})) return false;
  const std::vector<std::string> below = sink.start("").lines_after;
  return !below.empty() && input::is_numbered_run({line.raw, below.front()});
}

}  // namespace

/// These layouts have no words of their own, but they matter only on lines that a parser or a rule wants.
void check_for_late_layout(const Line& line, Sink& sink) {
  if (may_be_numbered(line.raw) && is_in_numbered_run(line, sink)) report("lines numbered by grep -n", sink);
  if (line.text.ends_with("^M") || line.text.ends_with("<br>")) report("lines that end in ^M or <br>", sink);
}

LineFormat late_layout_format() {
  return {.name = "late-layouts",
          .triggers = {kDockerRecord, "\"stream\":\"std", "\"stream\": \"std", kJournalField, " stdout P ",
                       " stderr P ", "NativeCommandError"},
          .create = create_stateless<note_record>,
          .per_writer = false};
}

}  // namespace gpudiag
