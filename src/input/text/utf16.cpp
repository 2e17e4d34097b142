#include "input/text/utf16.h"

#include <algorithm>
#include <optional>

#include "base/strings.h"
#include "base/utf8.h"
#include "input/limits.h"

namespace gpudiag::input {
namespace {

constexpr std::size_t kUnitBytes = 2;
constexpr char32_t kByteOrderMark = 0xfeff;
constexpr std::string_view kPowerShellMark = "\xff\xfe";
constexpr std::size_t kHeadBytes = 512;

enum class Order { kLittleEndian, kBigEndian };

char32_t unit_at(std::string_view bytes, std::size_t at, Order order) {
  const char32_t first = static_cast<unsigned char>(bytes[at]);
  const char32_t second = static_cast<unsigned char>(bytes[at + 1]);
  return order == Order::kBigEndian ? first << 8U | second : second << 8U | first;
}

bool is_high_surrogate(char32_t unit) { return unit >= 0xd800 && unit < 0xdc00; }
bool is_low_surrogate(char32_t unit) { return unit >= 0xdc00 && unit < 0xe000; }

/// Without a mark, a log is known by being mostly ASCII.
bool is_utf16(std::string_view head, Order order) {
  constexpr std::size_t kFewestUnits = 4;
  const std::size_t units = head.size() / kUnitBytes;
  if (units > 0 && unit_at(head, 0, order) == kByteOrderMark) return true;
  std::size_t ascii = 0;
  for (std::size_t i = 0; i < units; ++i) {
    const char32_t unit = unit_at(head, i * kUnitBytes, order);
    if (unit >= '\t' && unit <= '~') ++ascii;
  }
  return units >= kFewestUnits && ascii * 2 > units;
}

std::optional<Order> order_of(std::string_view head) {
  for (const Order order : {Order::kLittleEndian, Order::kBigEndian}) {
    if (is_utf16(head, order)) return order;
  }
  return std::nullopt;
}

/// PowerShell's `>` and `>>` write UTF-16 and other programs append UTF-8, so each line may be either.
class Utf16Source : public ByteSource {
 public:
  Utf16Source(Stream& stream, std::optional<Order> order) : stream_(stream), order_(order) {}

  std::string_view read() override {
    text_.clear();
    while (text_.size() < kChunkBytes && !stream_.peek().empty()) {
      if (text_.ends_with('\n') || (text_.empty() && at_line_start_)) choose_encoding();
      if (order_) {
        decode_line(*order_);
      } else {
        copy_line();
      }
    }
    at_line_start_ = text_.ends_with('\n');
    return text_;
  }

 private:
  void choose_encoding() {
    std::string_view head = stream_.head(kHeadBytes);
    const bool has_mark = consume(head, kPowerShellMark);
    const std::string_view lines = before(head, kPowerShellMark);
    // Every line feed in UTF-16 has a NUL.
    const bool is_utf8 = !contains(lines, {"\0", 1}) && contains(lines, "\n");
    if (has_mark && (order_ || !is_utf8)) {
      order_ = Order::kLittleEndian;
    } else if (is_utf8) {
      order_.reset();
    }
  }

  void copy_line() {
    const std::string_view bytes = stream_.peek();
    const std::string_view part = bytes.substr(0, before(bytes, "\n").size() + 1);
    text_ += part;
    stream_.skip(part.size());
  }

  /// Or as much of it as has arrived.
  void decode_line(Order order) {
    const std::string_view bytes = stream_.peek(2 * kUnitBytes);
    std::size_t at = 0;
    for (char32_t code = 0; code != '\n' && at + kUnitBytes <= bytes.size(); at += kUnitBytes) {
      code = unit_at(bytes, at, order);
      const bool has_next = at + 2 * kUnitBytes <= bytes.size();
      // The other half of a pair may be in the next chunk.
      if (is_high_surrogate(code) && !has_next && at > 0) break;
      if (is_high_surrogate(code) && has_next && is_low_surrogate(unit_at(bytes, at + kUnitBytes, order))) {
        at += kUnitBytes;
        code = 0x10000 + ((code & 0x3ffU) << 10U | (unit_at(bytes, at, order) & 0x3ffU));
      }
      append_utf8(text_, code);
    }
    // Half a unit may be left at the end.
    stream_.skip(std::max<std::size_t>(at, 1));
  }

  Stream& stream_;
  /// Nothing while the text is not UTF-16.
  std::optional<Order> order_;
  std::string text_;
  bool at_line_start_ = false;
};

}  // namespace

std::unique_ptr<ByteSource> open_utf16(Stream& stream) {
  const std::string_view start = stream.head(kSampleBytes);
  const std::size_t mark = start.find(kPowerShellMark);
  const bool is_appended = mark != std::string_view::npos && start.substr(0, mark).ends_with('\n');
  const std::optional<Order> order = order_of(start.substr(0, is_appended ? std::min(mark, kHeadBytes) : kHeadBytes));
  return order || is_appended ? std::make_unique<Utf16Source>(stream, order) : nullptr;
}

}  // namespace gpudiag::input
