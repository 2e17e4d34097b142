#include "scan/dispatch.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "scan/passing_writers.h"
#include "scan/writer_list.h"

namespace gpudiag {
namespace {

/// Their parsers hold whole tracebacks and stack dumps.
constexpr std::size_t kMaxPassingWriters = 2048;
constexpr std::uint64_t kExpiryCheckLines = 128;
/// A block expires when this many lines have passed without one of its writer. While ranks are heard, it is this many
/// for each writer, since a launcher passes their output on in turns.
constexpr std::uint64_t kSilentLines = 200;
/// Buffered output with no prefix can land in the middle of a rank's block.
constexpr std::uint64_t kSilentLinesOfARank = 1000;

/// The programs of a system log are many too, but each message of theirs stands in one piece.
bool is_of_a_job(const Origin& origin) {
  return !origin.speaker.empty() && (origin.program.empty() || origin.rank || origin.local_rank);
}

}  // namespace

std::size_t Dispatcher::writer_index(const Origin& origin) {
  if (!writers_.empty() && origin.speaker == last_speaker_) return last_writer_;
  last_speaker_ = origin.speaker;
  if (const auto known = writer_index_.find(origin.speaker); known != writer_index_.end()) {
    return last_writer_ = known->second;
  }
  if (passing_writers_ >= kMaxPassingWriters) retire_older_passing_writers();
  if (vacant_.empty()) {
    if (writers_.size() >= WriterList::kMaxWriters) return last_writer_ = writers_.size() - 1;
    vacant_.push_back(writers_.size());
    writers_.emplace_back();
  }
  writer_index_[origin.speaker] = last_writer_ = vacant_.back();
  vacant_.pop_back();
  writers_[last_writer_].is_passing = is_passing_writer(origin);
  if (writers_[last_writer_].is_passing) ++passing_writers_;
  return last_writer_;
}

void Dispatcher::retire_older_passing_writers() {
  std::vector<std::uint64_t> last_lines;
  for (const WriterParsers& writer : writers_) {
    if (writer.is_passing) last_lines.push_back(writer.last_line);
  }
  const std::uint64_t middle = middle_line(std::move(last_lines));
  const auto is_old = [&](std::size_t index) {
    return writers_[index].is_passing && writers_[index].last_line < middle;
  };
  std::erase_if(writer_index_, [&](const auto& entry) { return is_old(entry.second); });
  std::erase_if(holders_, is_old);
  if (last_named_ && is_old(*last_named_)) last_named_.reset();
  for (std::size_t index = 0; index < writers_.size(); ++index) {
    if (!is_old(index)) continue;
    expire(writers_[index]);
    for (Slot& slot : writers_[index].slots) slot.parser->on_end(sink_);
    writers_[index] = {};
    vacant_.push_back(index);
    --passing_writers_;
  }
}

Dispatcher::Slot& Dispatcher::slot_of(WriterParsers& writer, std::size_t format) {
  const auto at =
      std::partition_point(writer.slots.begin(), writer.slots.end(), [&](const Slot& s) { return s.format < format; });
  if (at != writer.slots.end() && at->format == format) return *at;
  return *writer.slots.insert(at, {format, formats_[format].create()});
}

void Dispatcher::offer(Slot& slot, Line& line) {
  if (in_stale_section_ && formats_[slot.format].stale_marks.empty()) return expire(slot);
  line.triggered = std::binary_search(triggered_.begin(), triggered_.end(), slot.format);
  const bool holding = slot.parser->on_line(line, sink_) == Next::kHold;
  holds_ = holds_ - (slot.holding ? 1 : 0) + (holding ? 1 : 0);
  slot.holding = holding;
}

void Dispatcher::offer_to_adopters(WriterParsers& writer, Line& line) {
  for (const std::size_t format : writer.holding) {
    Slot& slot = slot_of(writer, format);
    if (!slot.holding || !formats_[format].adopts_bare_lines) continue;
    offer(slot, line);
    if (slot.holding) adopted_.push_back(format);
  }
}

void Dispatcher::offer_to_all(WriterParsers& writer, bool per_writer, Line& line) {
  if (triggered_.empty() && writer.holding.empty()) return;
  wanted_.clear();
  std::set_union(writer.holding.begin(), writer.holding.end(), triggered_.begin(), triggered_.end(),
                 std::back_inserter(wanted_));
  writer.holding.clear();
  for (const std::size_t format : wanted_) {
    if (formats_[format].per_writer != per_writer) continue;
    Slot& slot = slot_of(writer, format);
    const bool wants_line = slot.holding || std::binary_search(triggered_.begin(), triggered_.end(), format);
    if (wants_line && std::find(adopted_.begin(), adopted_.end(), format) == adopted_.end()) offer(slot, line);
    if (slot.holding) writer.holding.push_back(format);
  }
}

void Dispatcher::deliver(Line& line, const std::vector<std::size_t>& triggered, bool stale_section) {
  if (line.number / kExpiryCheckLines != last_line_ / kExpiryCheckLines) expire_silent_writers(line.number);
  last_line_ = line.number;
  if (triggered.empty() && holds_ == 0) return;

  const std::size_t index = writer_index(line.origin);
  WriterParsers& writer = writers_[index];
  writer.last_line = line.number;
  writer.is_of_a_job = is_of_a_job(line.origin);
  if (writer.is_of_a_job) last_job_line_ = line.number;

  triggered_ = triggered;
  in_stale_section_ = stale_section;
  adopted_.clear();
  if (!line.origin.speaker.empty()) {
    last_named_ = index;
  } else if (last_named_) {
    offer_to_adopters(writers_[*last_named_], line);
  }
  offer_to_all(whole_input_, false, line);
  offer_to_all(writer, true, line);
  if (!writer.holding.empty() && !std::exchange(writer.is_among_holders, true)) holders_.push_back(index);
}

void Dispatcher::expire(Slot& slot) {
  if (!slot.holding) return;
  slot.holding = false;
  --holds_;
  slot.parser->on_expiry(sink_);
}

void Dispatcher::expire(WriterParsers& writer) {
  for (Slot& slot : writer.slots) expire(slot);
}

void Dispatcher::expire_silent_writers(std::uint64_t line) {
  const std::uint64_t patience = kSilentLines * (line - last_job_line_ <= kSilentLines ? writers_.size() : 1);
  std::erase_if(holders_, [&](std::size_t index) {
    WriterParsers& writer = writers_[index];
    if (line - writer.last_line <= std::max(patience, writer.is_of_a_job ? kSilentLinesOfARank : 0)) return false;
    expire(writer);
    writer.is_among_holders = false;
    return true;
  });
}

void Dispatcher::finish() {
  writers_.push_back(std::move(whole_input_));
  for (WriterParsers& writer : writers_) expire(writer);
  for (WriterParsers& writer : writers_) {
    for (Slot& slot : writer.slots) slot.parser->on_end(sink_);
  }
}

}  // namespace gpudiag
