#include "input/text/text.h"

#include <algorithm>
#include <array>
#include <optional>

#include "base/strings.h"
#include "input/layouts/decorations.h"
#include "input/layouts/layouts.h"
#include "input/limits.h"
#include "input/text/cleaner.h"
#include "input/text/lines.h"
#include "input/text/utf16.h"

namespace gpudiag::input {
namespace {

struct ForeignFormat {
  std::string_view magic;
  std::string_view problem;
};

constexpr std::array<ForeignFormat, 7> kForeignFormats{{
    {"\177ELF", "is a program or a library, not a log or a core dump"},
    {"LPKSHHRH", "is a binary journal; pipe it through journalctl --file"},
    {"7z\xbc\xaf", "is a 7z archive; unpack it first"},
    {"Rar!\x1a", "is a RAR archive; unpack it first"},
    {"%PDF-", "is a PDF; give the log as text"},
    {"\x89PNG", "is a picture; give the log as text"},
    {"\xff\xd8\xff", "is a picture; give the log as text"},
}};

/// Text has NULs after a power loss, and a terminal's output the controls from bell to shift-in, and escape.
bool is_foreign_to_text(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return (byte > 0 && byte < '\a') || (byte > 0x0f && byte < ' ' && byte != 0x1b && c != kFillerLine.front()) ||
         byte == 0xff;
}

/// One random byte in eleven is foreign to text.
bool is_binary(std::string_view sample) {
  constexpr std::ptrdiff_t kBytesPerForeignByte = 32;
  const std::ptrdiff_t foreign = std::count_if(sample.begin(), sample.end(), is_foreign_to_text);
  return foreign > 1 &&
         foreign * kBytesPerForeignByte > std::ssize(sample) - std::count(sample.begin(), sample.end(), 0);
}

std::optional<std::string_view> why_no_text(std::string_view sample) {
  if (sample.size() < kSampleBytes && trim(sample).empty()) return "is empty";
  for (const ForeignFormat& format : kForeignFormats) {
    if (sample.starts_with(format.magic)) return format.problem;
  }
  if (is_binary(sample)) return "is binary data of an unknown format";
  return std::nullopt;
}

void read_lines(Stream& stream, const Layer& layer, InputVisitor& visitor) {
  const std::string_view sample = stream.head(kSampleBytes);
  std::unique_ptr<ByteSource> rewritten = open_layout(stream, sample, layer);
  if (!rewritten && sample.size() == kSampleBytes) rewritten = open_late_layout(stream, sample, layer);
  LineSplitter lines(rewritten ? *rewritten : stream, layer);
  Cleaner text(lines);
  visitor.on_text(layer.name, text);
}

void read_utf8(Stream& stream, const Layer& layer, InputVisitor& visitor) {
  constexpr std::string_view kByteOrderMark = "\ufeff";
  if (stream.head(kByteOrderMark.size()) == kByteOrderMark) stream.skip(kByteOrderMark.size());
  if (stream.peek().starts_with('\0')) {
    stream.skip_zeros();
    if (stream.peek().empty()) return layer.report("holds only NUL bytes");
  }
  const std::string_view sample = stream.head(kSampleBytes);
  if (const auto problem = why_no_text(sample)) return layer.report(std::string(*problem));
  const std::unique_ptr<ByteSource> undecorated = open_decorated(stream, sample, layer);
  if (!undecorated) return read_lines(stream, layer, visitor);
  Stream bare(*undecorated);
  read_lines(bare, layer, visitor);
}

}  // namespace

void read_text(Stream& stream, const Layer& layer, InputVisitor& visitor) {
  const std::unique_ptr<ByteSource> decoded = open_utf16(stream);
  if (!decoded) return read_utf8(stream, layer, visitor);
  Stream utf8(*decoded);
  read_utf8(utf8, layer, visitor);
}

}  // namespace gpudiag::input
