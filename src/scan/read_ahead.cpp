#include "scan/read_ahead.h"

#include <algorithm>
#include <system_error>
#include <utility>

#include "base/memory_caps.h"

namespace gpudiag {
namespace {

/// A shorter text is not worth a thread.
constexpr std::size_t kDirectBytes = 1 << 20;
constexpr std::size_t kBlockBytes = 256 << 10;
/// Enough to bridge the stretches in which one side is far slower than the other.
constexpr std::size_t kMaxReadyBlocks = 8;

}  // namespace

std::string_view ReadAhead::next_block() {
  if (!thread_.joinable() && bytes_read_directly_ >= kDirectBytes) start_thread();
  if (!thread_.joinable()) {
    const std::string_view block = source_.next_block();
    bytes_read_directly_ += block.size();
    return block;
  }
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return !ready_.empty() || ended_; });
  if (ready_.empty() && failure_) std::rethrow_exception(failure_);
  if (ready_.empty()) return {};
  spare_.push_back(std::exchange(current_, std::move(ready_.front())));
  ready_.pop_front();
  changed_.notify_all();
  return current_;
}

void ReadAhead::start_thread() {
  bytes_read_directly_ = 0;
  // A thread's stack and heap reserve about 140 MiB of addresses.
  if (has_little_memory()) return;
  try {
    thread_ = std::jthread([this](const std::stop_token& stop) { read_all(stop); });
  } catch (const std::system_error&) {
    // A login node may allow no more threads just now.
  }
}

bool ReadAhead::fill(std::string& block) {
  block.clear();
  block.reserve(2 * kBlockBytes);
  while (block.size() < kBlockBytes) {
    if (unfilled_.empty()) unfilled_ = source_.next_block();
    if (unfilled_.empty()) return false;
    const std::size_t room = std::min(kBlockBytes - block.size(), unfilled_.size());
    const std::size_t bytes = std::min(unfilled_.find('\n', room - 1), unfilled_.size() - 1) + 1;
    block += unfilled_.substr(0, bytes);
    unfilled_.remove_prefix(bytes);
  }
  return true;
}

void ReadAhead::read_all(const std::stop_token& stop) try {
  std::string block;
  for (bool more = true; more && !stop.stop_requested();) {
    more = fill(block);
    std::unique_lock lock(mutex_);
    if (!block.empty()) ready_.push_back(std::exchange(block, {}));
    ended_ = !more;
    changed_.notify_all();
    changed_.wait(lock, stop, [this] { return ready_.size() < kMaxReadyBlocks; });
    if (spare_.empty()) continue;
    block = std::move(spare_.back());
    spare_.pop_back();
  }
} catch (const std::exception&) {
  const std::lock_guard lock(mutex_);
  failure_ = std::current_exception();
  ended_ = true;
  changed_.notify_all();
}

}  // namespace gpudiag
