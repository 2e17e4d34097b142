#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "scan/parser.h"

namespace gpudiag {

/// Hands the lines of one input to the parsers that they trigger and to those that hold a block open.
class Dispatcher {
 public:
  Dispatcher(const std::vector<LineFormat>& formats, Sink& sink) : formats_(formats), sink_(sink) {}

  /// `triggered` has indexes into the formats, sorted and without repeats.
  void deliver(Line& line, const std::vector<std::size_t>& triggered, bool stale_section);
  /// Some parser wants the next line, whatever it holds.
  bool is_holding() const { return holds_ > 0; }
  void finish();

 private:
  struct Slot {
    std::size_t format = 0;
    std::unique_ptr<LineParser> parser;
    bool holding = false;
  };
  struct WriterParsers {
    /// By format.
    std::vector<Slot> slots;
    /// The formats of those that hold a block open, or lately did; sorted.
    std::vector<std::size_t> holding;
    std::uint64_t last_line = 0;
    bool is_of_a_job = false;
    bool is_passing = false;
    bool is_among_holders = false;
  };

  std::size_t writer_index(const Origin& origin);
  void retire_older_passing_writers();
  Slot& slot_of(WriterParsers& writer, std::size_t format);
  void offer(Slot& slot, Line& line);
  void offer_to_adopters(WriterParsers& writer, Line& line);
  void offer_to_all(WriterParsers& writer, bool per_writer, Line& line);
  void expire(Slot& slot);
  void expire(WriterParsers& writer);
  void expire_silent_writers(std::uint64_t line);

  const std::vector<LineFormat>& formats_;
  Sink& sink_;
  WriterParsers whole_input_;
  std::vector<WriterParsers> writers_;
  std::unordered_map<std::string, std::size_t> writer_index_;
  /// The places in `writers_` of those that were retired.
  std::vector<std::size_t> vacant_;
  std::size_t passing_writers_ = 0;
  /// The writer of the last line that named one, while no line has been skipped since.
  std::optional<std::size_t> last_named_;
  std::string last_speaker_;
  std::size_t last_writer_ = 0;
  std::uint64_t last_line_ = 0;
  std::uint64_t last_job_line_ = 0;
  std::size_t holds_ = 0;
  /// The writers that hold a block open, or lately did.
  std::vector<std::size_t> holders_;

  // Of the line that is being delivered.
  std::span<const std::size_t> triggered_;
  bool in_stale_section_ = false;
  /// A line that an open block adopts must not also start a block of the same format among the bare lines.
  std::vector<std::size_t> adopted_;
  std::vector<std::size_t> wanted_;
};

}  // namespace gpudiag
