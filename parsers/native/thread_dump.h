#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "scan/parser.h"

namespace gpudiag {

/// Stands in for the id of a debugger's selected thread while no line has named it. It is not emitted.
constexpr std::string_view kUnnamedThread = "selected";

/// Collects the threads of one dump of one process, whichever tool printed it, and emits them as `stack` events.
class ThreadDump {
 public:
  enum class Order { kInnermostFirst, kOutermostFirst };

  explicit ThreadDump(std::string_view tool, Order order = Order::kInnermostFirst) : tool_(tool), order_(order) {}

  /// The fields of all threads of this dump.
  Fields& common() { return common_; }
  /// The current line says that the process crashed. `signal` may be empty. Returns the fields of the crashed thread.
  Fields& note_crash(std::string_view signal, const Sink& sink);
  /// Null if no crash was noted.
  Fields* crash() { return crash_ ? &crash_->fields : nullptr; }

  /// Ends any open thread and starts another at the current line. Returns its fields.
  Fields& begin_thread(const Sink& sink);
  /// Null if no thread is open.
  Event* thread() { return thread_ ? &*thread_ : nullptr; }
  /// Adds to the open thread, or to a new one. `where` is the line that shows the frame.
  void add(Frame frame, const Location& where, const Sink& sink);
  /// Gives the frame that was added last its source text, if it is a Python frame with none yet.
  bool add_source(std::string_view text);
  /// A thread that the dump has shown before is merged with that earlier view.
  void end_thread();

  bool has_threads() const { return thread_ || !threads_.empty(); }
  /// Emits the dump, if there is one, and makes ready for the next.
  void finish(Sink& sink);

 private:
  void attach_crash();
  void make_room();

  std::string tool_;
  Order order_;
  Fields common_;
  std::optional<Event> crash_;
  std::optional<Event> thread_;
  std::vector<Event> threads_;
  std::size_t frames_ = 0;
  bool has_lost_threads_ = false;
  bool last_frame_was_kept_ = false;
};

/// A parser of thread dumps. It holds on across a few lines that it does not know, since pastes are cut and wrapped.
class DumpParser : public LineParser {
 public:
  Next on_line(const Line& line, Sink& sink) final;
  void on_expiry(Sink& sink) final { close_thread(sink); }
  void on_end(Sink& sink) final;

 protected:
  DumpParser(ThreadDump dump, int patience) : dump_(std::move(dump)), patience_(patience) {}

  /// `text` is the line without its indentation, and never empty. Returns whether it belongs to the format.
  virtual bool read(std::string_view text, const Line& line, Sink& sink) = 0;
  virtual void close_thread(Sink& /*sink*/) { dump_.end_thread(); }

  ThreadDump dump_;

 private:
  int patience_;
  int strays_left_ = 0;
};

}  // namespace gpudiag
