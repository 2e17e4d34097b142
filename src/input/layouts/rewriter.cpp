#include "input/layouts/rewriter.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"
#include "input/input.h"
#include "input/limits.h"

namespace gpudiag::input {

std::string_view Rewriter::read() {
  output_.clear();
  while (output_.size() < kChunkBytes) {
    if (filler_owed_ > 0) {
      output_.append(kFillerLine).push_back('\n');
      --filler_owed_;
    } else if (!waiting_.empty()) {
      output_ += waiting_;
      waiting_.clear();
    } else if (ended_) {
      break;
    } else {
      ended_ = !step();
    }
  }
  return output_;
}

std::optional<std::string_view> Rewriter::read_line() {
  if (stream_.peek().empty()) return std::nullopt;
  line_.clear();
  for (std::string_view bytes = stream_.peek(); !bytes.empty(); bytes = stream_.peek()) {
    const std::size_t end = std::min(bytes.find('\n'), bytes.size());
    line_ += bytes.substr(0, std::min(end, kMaxRecordBytes - line_.size()));
    stream_.skip(std::min(end + 1, bytes.size()));
    if (end < bytes.size()) break;
  }
  if (line_.ends_with('\r')) line_.pop_back();
  ++lines_read_;
  return line_;
}

void Rewriter::write(std::uint64_t number, std::string_view prefix, std::string_view text) {
  if (number > lines_written_ + 1 && waiting_.empty()) {
    filler_owed_ += number - lines_written_ - 1;
    lines_written_ = number - 1;
  }
  waiting_.append(prefix).append(text).push_back('\n');
  ++lines_written_;
}

void Rewriter::fill_to_last_line() {
  for (; lines_written_ < lines_read_; ++lines_written_) waiting_.append(kFillerLine).push_back('\n');
}

void Rewriter::report_shortened_value(const Layer& layer) {
  if (std::exchange(has_shortened_, true)) return;
  layer.report(
      fmt::format("has a value longer than {} MiB, of which only a part was read", kMaxRecordBytes / kMebibyte));
}

void Rewriter::write_message(std::uint64_t number, std::string_view prefix, std::string_view message) {
  if (message.ends_with('\n')) message.remove_suffix(1);
  for (bool more = true; more;) {
    std::string_view line = before(message, "\n");
    more = line.size() < message.size();
    message.remove_prefix(more ? line.size() + 1 : 0);
    // Of a line that was drawn over and over, keep what stayed on the screen.
    while (line.ends_with('\r')) line.remove_suffix(1);
    write(number, waiting_.size() < kMaxRecordBytes ? prefix : "", line.substr(line.rfind('\r') + 1));
  }
}

bool LineRewriter::step() {
  const std::optional<std::string_view> line = read_line();
  if (line) {
    rewrite(*line);
  } else {
    finish();
  }
  return line.has_value();
}

}  // namespace gpudiag::input
