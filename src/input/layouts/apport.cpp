#include "input/layouts/apport.h"

#include "base/strings.h"
#include "input/bytes/spool.h"
#include "input/layouts/base64.h"

namespace gpudiag::input {
namespace {

/// The value of a binary field: lines that start with a space, each of them padded base64 of any length.
class Base64Field : public ByteSource {
 public:
  explicit Base64Field(Stream& stream) : stream_(stream) {}

  std::string_view read() override {
    bytes_.clear();
    while (bytes_.size() < kChunkBytes) {
      const std::string_view text = stream_.peek();
      if (text.empty() || (at_line_start_ && !text.starts_with(' '))) break;
      const std::string_view part = before(text, "\n");
      decoder_.decode(part, bytes_);
      at_line_start_ = part.size() < text.size();
      stream_.skip(part.size() + (at_line_start_ ? 1 : 0));
      if (at_line_start_) ++lines_;
    }
    return bytes_;
  }

  std::uint64_t lines() const { return lines_; }

 private:
  Stream& stream_;
  std::string bytes_;
  Base64Decoder decoder_;
  std::uint64_t lines_ = 0;
  bool at_line_start_ = true;
};

}  // namespace

bool ApportReport::step() {
  std::optional<std::string_view> line = read_line();
  if (!line) return false;
  const bool continues_field = consume(*line, " ");
  write(lines_read() + encoded_lines_, "", *line);
  if (continues_field || !line->ends_with(": base64")) return true;
  Base64Field field(stream());
  if (*line == "CoreDump: base64" && !core_dump_) core_dump_.emplace(spool(field, layer_));
  drain(field);
  encoded_lines_ += field.lines();
  return true;
}

}  // namespace gpudiag::input
