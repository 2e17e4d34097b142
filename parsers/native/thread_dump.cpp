#include "parsers/native/thread_dump.h"

#include <algorithm>
#include <functional>
#include <unordered_map>

#include "base/strings.h"

namespace gpudiag {
namespace {

constexpr std::size_t kMaxThreads = 4096;
/// Of all threads together.
constexpr std::size_t kMaxDumpFrames = 40000;
constexpr std::size_t kMaxQuotedBytes = 240;
constexpr std::size_t kMaxNameBytes = 1024;

bool is_crashed(const Event& thread) { return thread.fields.get("crashed") == "yes"; }

bool has_python(const Event& thread) {
  return std::any_of(thread.stack.begin(), thread.stack.end(),
                     [](const Frame& frame) { return frame.language == Language::kPython; });
}

bool same_thread(const Event& left, const Event& right) {
  if (is_crashed(left) && is_crashed(right)) return true;
  return left.fields.has("thread") && left.fields.get("thread") == right.fields.get("thread");
}

void copy_fields(const Fields& from, Fields& to) {
  for (const auto& [name, value] : from.entries()) to.set(name, value);
}

/// A debugger shows one thread several times: its top frame when it stops, then `bt`, then `py-bt`.
void merge_views(Event& kept, Event other) {
  const bool complementary = has_python(kept) != has_python(other);
  if (complementary ? has_python(kept) : other.stack.size() > kept.stack.size()) std::swap(kept, other);
  copy_fields(kept.fields, other.fields);
  kept.fields = other.fields;
  if (!complementary) return;
  kept.stack.insert(kept.stack.end(), other.stack.begin(), other.stack.end());
  kept.related.insert(kept.related.end(), other.related.begin(), other.related.end());
  kept.first_line = std::min(kept.first_line, other.first_line);
  kept.last_line = std::max(kept.last_line, other.last_line);
}

/// Thread pools fill a dump with equal stacks; one stands for all.
std::vector<Event> fold_equal_threads(std::vector<Event> threads) {
  std::vector<Event> distinct;
  std::unordered_map<std::string, std::size_t> positions;
  for (Event& thread : threads) {
    std::string key = stack_text(thread.stack);
    key.append(thread.fields.get("crashed")).append(thread.fields.get("gil"));
    const auto [position, is_new] = positions.try_emplace(std::move(key), distinct.size());
    if (is_new) {
      distinct.push_back(std::move(thread));
      continue;
    }
    Fields& first = distinct[position->second].fields;
    first.set_int("threads", first.get_int("threads").value_or(1) + thread.fields.get_int("threads").value_or(1));
  }
  return distinct;
}

std::size_t count_frames(const std::vector<Event>& threads) {
  std::size_t frames = 0;
  for (const Event& thread : threads) frames += thread.stack.size();
  return frames;
}

}  // namespace

Fields& ThreadDump::note_crash(std::string_view signal, const Sink& sink) {
  common_.set("signal", signal);
  crash_ = sink.start("stack");
  crash_->first_line = crash_->last_line = crash_->where.line;
  return crash_->fields.set_flag("crashed", true);
}

Fields& ThreadDump::begin_thread(const Sink& sink) {
  end_thread();
  thread_ = sink.start("stack");
  thread_->first_line = thread_->last_line = thread_->where.line;
  return thread_->fields;
}

void ThreadDump::add(Frame frame, const Location& where, const Sink& sink) {
  if (!thread_) begin_thread(sink);
  thread_->last_line = std::max(thread_->last_line, where.line);
  const bool full = thread_->stack.size() >= kMaxFrames;
  last_frame_was_kept_ = !full || order_ == Order::kOutermostFirst;
  if (!last_frame_was_kept_) return;
  if (full) {
    thread_->stack.erase(thread_->stack.begin());
    thread_->related.erase(thread_->related.begin());
  }
  frame.input_line = where.line;
  frame.function.resize(clip(frame.function, kMaxNameBytes).size());
  thread_->stack.push_back(std::move(frame));
  // Every frame's line is kept, because only the analysis knows which are worth quoting.
  thread_->related.push_back({where.input, where.line, std::string(clip(where.text, kMaxQuotedBytes))});
}

bool ThreadDump::add_source(std::string_view text) {
  if (!thread_ || thread_->stack.empty() || !last_frame_was_kept_) return false;
  Frame& frame = thread_->stack.back();
  if (frame.language != Language::kPython || !frame.source.empty()) return false;
  frame.source = clip(text, kMaxQuotedBytes);
  return true;
}

void ThreadDump::end_thread() {
  if (!thread_) return;
  Event thread = *std::exchange(thread_, std::nullopt);
  if (thread.stack.empty() && !is_crashed(thread)) return;
  if (order_ == Order::kOutermostFirst) std::reverse(thread.stack.begin(), thread.stack.end());
  const auto earlier =
      std::find_if(threads_.begin(), threads_.end(), [&](const Event& other) { return same_thread(other, thread); });
  frames_ += thread.stack.size();
  if (earlier != threads_.end()) {
    merge_views(*earlier, std::move(thread));
  } else {
    threads_.push_back(std::move(thread));
  }
  // An eighth more is let in, so that folding is not done for each new thread.
  if (threads_.size() > kMaxThreads + kMaxThreads / 8 || frames_ > kMaxDumpFrames + kMaxDumpFrames / 8) make_room();
}

/// gdb lists the main thread last and other tools first, so those in the middle give way.
void ThreadDump::make_room() {
  threads_ = fold_equal_threads(std::move(threads_));
  frames_ = count_frames(threads_);
  if (threads_.size() <= kMaxThreads && frames_ <= kMaxDumpFrames) return;
  const auto quarter = std::ssize(threads_) / 4;
  const auto kept_end = std::remove_if(threads_.begin() + quarter, threads_.end() - quarter, std::not_fn(is_crashed));
  threads_.erase(kept_end, threads_.end() - quarter);
  frames_ = count_frames(threads_);
  has_lost_threads_ = true;
}

/// The crashed thread is shown by the line that reports the crash. If its frames are missing, it has none.
void ThreadDump::attach_crash() {
  const auto crashed = std::find_if(threads_.begin(), threads_.end(), is_crashed);
  if (crashed == threads_.end()) {
    threads_.insert(threads_.begin(), *crash_);
    return;
  }
  copy_fields(crashed->fields, crash_->fields);
  crash_->stack = std::move(crashed->stack);
  crash_->related = std::move(crashed->related);
  crash_->last_line = std::max(crash_->last_line, crashed->last_line);
  *crashed = *crash_;
}

void ThreadDump::finish(Sink& sink) {
  end_thread();
  if (crash_) attach_crash();
  if (!threads_.empty()) common_.set_int("dump", static_cast<std::int64_t>(threads_.front().first_line));
  for (Event& thread : fold_equal_threads(std::exchange(threads_, {}))) {
    if (!thread.fields.has("tool")) thread.fields.set("tool", tool_);
    if (thread.fields.get("thread") == kUnnamedThread) thread.fields.set("thread", "");
    copy_fields(common_, thread.fields);
    sink.emit(std::move(thread));
  }
  if (std::exchange(has_lost_threads_, false)) {
    sink.problem("has a stack dump with too many different threads; the first and the last ones were kept");
  }
  frames_ = 0;
  common_ = {};
  crash_.reset();
}

Next DumpParser::on_line(const Line& line, Sink& sink) {
  const std::string_view text = trim(line.text);
  if (!text.empty() && read(text, line, sink)) {
    strays_left_ = patience_;
    return Next::kHold;
  }
  if (strays_left_ > 0 && --strays_left_ > 0) return Next::kHold;
  close_thread(sink);
  return Next::kRelease;
}

void DumpParser::on_end(Sink& sink) {
  close_thread(sink);
  dump_.finish(sink);
}

}  // namespace gpudiag
