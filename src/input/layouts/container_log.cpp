#include <algorithm>

#include "base/strings.h"
#include "input/layouts/layouts.h"
#include "input/layouts/piece_joiner.h"
#include "input/layouts/rewriter.h"

namespace gpudiag::input {
namespace {

/// `2026-12-25T03:45:26.908608123Z stderr F text`, with `P` for a piece that the line's next record continues
struct Record {
  std::string_view time;
  std::string_view stream;
  bool is_partial = false;
  std::string_view text;
};

std::optional<Record> parse_record(std::string_view line) {
  constexpr std::size_t kDateBytes = 10;
  constexpr std::size_t kStreamBytes = 6;
  if (line.size() <= kDateBytes || !is_digit(line.front()) || line[kDateBytes] != 'T') return std::nullopt;
  Record record{.time = before(line, " ")};
  line.remove_prefix(record.time.size());
  if (!consume(line, " ")) return std::nullopt;
  record.stream = line.substr(0, kStreamBytes);
  if (!consume(line, "stdout ") && !consume(line, "stderr ")) return std::nullopt;
  record.is_partial = consume(line, "P");
  if (!(record.is_partial || consume(line, "F")) || !(line.empty() || consume(line, " "))) return std::nullopt;
  record.text = line;
  return record;
}

/// Whole lines pass as they are, since their labels are a prefix like any other.
class ContainerLog : public LineRewriter {
 public:
  using LineRewriter::LineRewriter;

 private:
  void rewrite(std::string_view line) override {
    const std::optional<Record> record = parse_record(line);
    if (record && (record->is_partial || pieces_.is_open(record->stream))) {
      const std::string prefix = std::string(record->time).append(" ").append(record->stream).append(" F ");
      pieces_.add(record->stream, lines_read(), prefix, std::string(record->text) + (record->is_partial ? "" : "\n"));
      return;
    }
    if (!record) pieces_.flush();
    write(lines_read(), "", line);
  }

  void finish() override {
    pieces_.flush();
    fill_to_last_line();
  }

  PieceJoiner pieces_{*this};
};

}  // namespace

std::unique_ptr<ByteSource> open_container_log(Stream& stream, std::string_view sample, const Layer& /*layer*/) {
  if (!contains(sample, " stdout ") && !contains(sample, " stderr ")) return nullptr;
  const std::vector<std::string_view> lines = split(sample, '\n');
  const auto records = std::count_if(lines.begin(), lines.end(), [](auto line) { return parse_record(line); });
  // The rest may be a command and its prompt. Where a terminal has wrapped the records, it is more.
  const auto others = std::count_if(lines.begin(), lines.end(), [](auto line) { return !line.empty(); }) - records;
  constexpr std::ptrdiff_t kMostOthers = 2;
  return records > others && others <= kMostOthers ? std::make_unique<ContainerLog>(stream) : nullptr;
}

}  // namespace gpudiag::input
