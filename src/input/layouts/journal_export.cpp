#include <algorithm>

#include "base/lines.h"
#include "base/strings.h"
#include "input/layouts/journal_entry.h"
#include "input/layouts/layouts.h"

namespace gpudiag::input {
namespace {

bool is_field_name(std::string_view name) {
  return !name.empty() && name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == std::string_view::npos;
}

/// A field is `NAME=value`, or else its name, a line feed, a 64-bit length and the value. A blank line ends an entry.
class JournalExport : public JournalRewriter {
 public:
  JournalExport(Stream& stream, const Layer& layer) : JournalRewriter(stream), layer_(layer) {}

 private:
  bool step() override {
    const std::optional<std::string_view> line = read_line();
    const std::uint64_t number = lines_read() + lines_in_values_;
    const std::string_view name = before(line.value_or(""), "=");
    // Outside an entry, `NAME=value` is a line of some other text.
    in_entry_ = is_field_name(name) && (in_entry_ || name.starts_with('_') || name == "MESSAGE");
    if (!in_entry_) {
      end_journal_entry();
      if (line && !line->empty()) write(number, "", *line);
    } else if (name.size() < line->size()) {
      if (name == "MESSAGE" && line->size() >= kMaxRecordBytes) report_shortened_value(layer_);
      set_journal_field(name, line->substr(name.size() + 1), number);
    } else if (const std::optional<std::uint64_t> size = read_size()) {
      if (name == "MESSAGE" && *size > kMaxRecordBytes) report_shortened_value(layer_);
      set_journal_field(name, read_value(*size), number + 1);
    }
    return line.has_value();
  }

  /// Nothing where text stands in its place, as in a paste.
  std::optional<std::uint64_t> read_size() {
    constexpr std::size_t kSizeBytes = 8;
    const std::string_view bytes = stream().head(kSizeBytes);
    if (bytes.size() < kSizeBytes || bytes.back() != '\0') return std::nullopt;
    std::uint64_t size = 0;
    for (std::size_t i = kSizeBytes; i-- > 0;) size = size << 8U | static_cast<unsigned char>(bytes[i]);
    pass(bytes);
    return size;
  }

  std::string read_value(std::uint64_t size) {
    std::string value;
    while (size > 0 && !stream().peek().empty()) {
      const std::string_view part = stream().peek().substr(0, size);
      value += part.substr(0, kMaxRecordBytes - value.size());
      size -= part.size();
      pass(part);
    }
    pass(stream().head(1));
    return value;
  }

  void pass(std::string_view bytes) {
    lines_in_values_ += count_lines(bytes);
    stream().skip(bytes.size());
  }

  const Layer& layer_;
  std::uint64_t lines_in_values_ = 0;
  bool in_entry_ = false;
};

}  // namespace

std::unique_ptr<ByteSource> open_journal_export(Stream& stream, std::string_view sample, const Layer& layer) {
  if (!sample.starts_with("__REALTIME_TIMESTAMP=") && !contains(sample, "\n__REALTIME_TIMESTAMP=")) return nullptr;
  return std::make_unique<JournalExport>(stream, layer);
}

}  // namespace gpudiag::input
