#include <algorithm>
#include <string>
#include <utility>

#include "base/strings.h"
#include "input/layouts/decorations.h"
#include "input/layouts/layouts.h"
#include "input/layouts/screen/row.h"
#include "input/limits.h"
#include "input/text/utf16.h"

namespace gpudiag::input {
namespace {

/// Holding bytes back costs a copy of them for each chunk, so a text too long to come from a screen gets fewer.
constexpr std::uint64_t kLongText = 4 * kMebibyte;
constexpr std::size_t kEndOfLongText = 2 * kKibibyte;

class OneChunk : public ByteSource {
 public:
  explicit OneChunk(std::string_view bytes) : bytes_(bytes) {}
  std::string_view read() override { return std::exchange(bytes_, {}); }

 private:
  std::string_view bytes_;
};

/// Past kWidestScreen, the count stops.
std::size_t widest_line(std::string_view text) {
  std::size_t width = 0;
  for (; !text.empty() && width <= kWidestScreen; text = after(text, "\n")) {
    const std::string_view line = before(text, "\n");
    if (line.size() > width) width = std::max(width, Row(line).columns());
  }
  return std::min(width, kWidestScreen + 1);
}

/// It starts at a byte-order mark, or goes on after the one NUL of a line feed. A run of NULs is from a power loss.
std::unique_ptr<ByteSource> open_late_utf16(Stream& stream, std::string_view end, const Layer& /*layer*/) {
  const bool goes_on = end.find_first_not_of('\0') == 1;
  if (goes_on) stream.skip(1);
  return goes_on || contains(end, "\xff\xfe") ? open_utf16(stream) : nullptr;
}

class LateLayout : public ByteSource {
 public:
  LateLayout(ByteSource& source, std::size_t width_of_start, const Layer& layer)
      : source_(source), width_of_start_(width_of_start), layer_(layer) {}

  std::string_view read() override {
    while (passed_.empty() && !ended_) {
      const std::string_view chunk = source_.read();
      ended_ = chunk.empty();
      if (ended_) {
        rewrite_end();
      } else {
        hold_back_end(chunk);
      }
      if (!released_.empty()) return released_;
    }
    return std::exchange(passed_, {});
  }

 private:
  void hold_back_end(std::string_view chunk) {
    bytes_ += chunk.size();
    const std::size_t wanted = bytes_ > kLongText ? kEndOfLongText : kSampleBytes;
    passed_ = chunk.substr(0, chunk.size() - std::min(chunk.size(), wanted));
    chunk.remove_prefix(passed_.size());
    released_.assign(end_, 0, end_.size() - std::min(end_.size(), wanted - chunk.size()));
    end_.erase(0, released_.size()).append(chunk);
  }

  void rewrite_end() {
    // The first line has lost its start.
    released_.assign(end_, 0, before(end_, "\n").size() + 1);
    end_.erase(0, released_.size());
    for (const auto open : {open_late_utf16, open_decorated, open_json_log, open_journal_export, open_numbered_runs})
      undo(open);
    // An edge that the start crosses is none, and one that it reaches was judged there.
    if (widest_line(end_) > width_of_start_) undo(open_end_of_screen_copy);
    passed_ = end_;
  }

  void undo(decltype(&open_json_log) open) {
    OneChunk bytes(end_);
    Stream stream(bytes);
    const std::unique_ptr<ByteSource> source = open(stream, end_, layer_);
    if (!source) return;
    std::string lines;
    for (std::string_view chunk = source->read(); !chunk.empty(); chunk = source->read()) lines += chunk;
    end_ = std::move(lines);
  }

  ByteSource& source_;
  std::size_t width_of_start_;
  const Layer& layer_;
  std::uint64_t bytes_ = 0;
  /// In the order of the text: what was held back until the last chunk came, most of that chunk, and the rest.
  std::string released_;
  std::string_view passed_;
  std::string end_;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<ByteSource> open_late_layout(Stream& stream, std::string_view sample, const Layer& layer) {
  return std::make_unique<LateLayout>(stream, widest_line(sample), layer);
}

}  // namespace gpudiag::input
