#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "input/input.h"

namespace gpudiag {

/// Unpacks and cleans a long text on a thread of its own while the caller scans it. Nothing else may use `source`, or
/// what it reads from, until this is destroyed.
class ReadAhead : public TextSource {
 public:
  explicit ReadAhead(TextSource& source) : source_(source) {}
  std::string_view next_block() override;

 private:
  void start_thread();
  void read_all(const std::stop_token& stop);
  /// False at the end of the text.
  bool fill(std::string& block);

  TextSource& source_;
  std::size_t bytes_read_directly_ = 0;
  std::string current_;
  /// The lines of the source's last block that did not fit into one of ours.
  std::string_view unfilled_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::string> ready_;
  std::vector<std::string> spare_;
  bool ended_ = false;
  /// Thrown to the caller after the blocks before it.
  std::exception_ptr failure_;
  // Last, so that it ends before the rest is destroyed.
  std::jthread thread_;
};

}  // namespace gpudiag
