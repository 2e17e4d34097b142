#include "input/text/lines.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "input/text/suspects.h"

namespace gpudiag::input {
namespace {

constexpr std::size_t kCrowdBytes = 512;

/// Where `byte` next stands, or else the end.
std::size_t find_or_end(std::string_view text, char byte, std::size_t from) {
  return std::min(text.find(byte, from), text.size());
}

}  // namespace

std::string_view LineSplitter::next_block() {
  copied_.erase(0, std::exchange(whole_bytes_, 0));
  while (whole_bytes_ == 0 && !ended_) {
    if (chunk_.empty()) {
      chunk_ = source_.read();
      if (chunk_.empty()) finish();
    }
    const std::string_view sound = is_between_lines() ? take_sound_lines() : std::string_view();
    block_is_sound_ = !sound.empty();
    if (block_is_sound_) return sound;
    copy_lines();
  }
  return std::string_view(copied_).substr(0, whole_bytes_);
}

/// Hops from line end to line end in strides of the longest line allowed, so most bytes are never looked at.
std::string_view LineSplitter::take_sound_lines() {
  const std::string_view sound = chunk_.substr(0, find_suspect(chunk_));
  std::size_t size = 0;
  while (size < sound.size()) {
    const std::string_view window = sound.substr(size, kMaxLineBytes + 1);
    const void* last = memrchr(window.data(), '\n', window.size());
    if (last == nullptr) break;
    size = static_cast<std::size_t>(static_cast<const char*>(last) - chunk_.data()) + 1;
  }
  const std::string_view lines = chunk_.substr(0, size);
  chunk_.remove_prefix(size);
  return lines;
}

/// Copies a few lines, since suspects come in crowds.
void LineSplitter::copy_lines() {
  const std::string_view text = chunk_.substr(0, find_or_end(chunk_, '\n', std::min(kCrowdBytes, chunk_.size())) + 1);
  chunk_.remove_prefix(text.size());
  std::size_t feed = find_or_end(text, '\n', 0);
  std::size_t carriage = find_or_end(text, '\r', 0);
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = std::min(feed, carriage);
    copy_text(text.substr(at, end - at));
    if (end == text.size()) break;
    at = end + 1;
    if (end == carriage) {
      after_return_ = true;
      carriage = find_or_end(text, '\r', at);
    } else {
      end_line();
      feed = find_or_end(text, '\n', at);
    }
  }
}

/// `text` has no line end. A run of NULs within a line becomes one space. A single one is dropped, which also mends
/// UTF-16 that was appended to other text.
void LineSplitter::copy_text(std::string_view text) {
  while (!text.empty()) {
    if (text.front() == '\0') {
      const std::size_t run = std::min(text.find_first_not_of('\0'), text.size());
      if (copied_.size() > whole_bytes_) zeros_ += run;
      text.remove_prefix(run);
      continue;
    }
    if (after_return_) end_line();
    const std::string_view part = text.substr(0, text.find('\0'));
    if (std::exchange(zeros_, 0) > 1 && copied_.size() - whole_bytes_ < kMaxLineBytes) copied_ += ' ';
    const std::size_t room = kMaxLineBytes - (copied_.size() - whole_bytes_);
    copied_ += part.substr(0, room);
    line_is_cut_ = line_is_cut_ || part.size() > room;
    text.remove_prefix(part.size());
  }
}

void LineSplitter::end_line() {
  copied_ += '\n';
  whole_bytes_ = copied_.size();
  if (line_is_cut_) ++cut_lines_;
  after_return_ = line_is_cut_ = false;
  zeros_ = 0;
}

void LineSplitter::finish() {
  ended_ = true;
  if (!copied_.empty()) end_line();
  if (cut_lines_ == 0) return;
  layer_.report(fmt::format("has {} line{} longer than {} KiB, of which only the start was read", cut_lines_,
                            cut_lines_ == 1 ? "" : "s", kMaxLineBytes / kKibibyte));
}

}  // namespace gpudiag::input
