#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "scan/format_set.h"
#include "scan/parser.h"

namespace gpudiag {

/// Hands the lines of one input to the parsers that they trigger and to those that hold a block open.
class Dispatcher {
 public:
  Dispatcher(const std::vector<LineFormat>& formats, Sink& sink);

  void deliver(Line& line, FormatSet triggered, bool stale_section);
  bool reads_stale_sections(FormatSet formats) const { return !(formats & reading_stale_).empty(); }
  /// Some parser wants the next line, whatever it holds.
  bool is_holding() const { return holds_ > 0; }
  void finish();

 private:
  struct WriterParsers {
    /// One for each format in `started`, in that order.
    std::vector<std::unique_ptr<LineParser>> parsers;
    FormatSet started;
    /// Those that hold a block open.
    FormatSet holding;
    std::uint64_t last_line = 0;
    bool is_of_a_job = false;
    bool is_passing = false;
    bool is_among_holders = false;
  };

  std::size_t writer_index(const Origin& origin);
  void retire_older_passing_writers();
  LineParser& parser_of(WriterParsers& writer, std::size_t format);
  void offer(WriterParsers& writer, FormatSet formats, Line& line);
  void expire(WriterParsers& writer, std::size_t format);
  void expire(WriterParsers& writer);
  void expire_silent_writers(std::uint64_t line);

  const std::vector<LineFormat>& formats_;
  Sink& sink_;
  FormatSet per_writer_;
  FormatSet adopting_;
  FormatSet reading_stale_;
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
  FormatSet triggered_;
  bool in_stale_section_ = false;
};

}  // namespace gpudiag
