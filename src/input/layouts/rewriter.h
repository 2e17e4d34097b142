#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "input/bytes/ledger.h"
#include "input/bytes/stream.h"

namespace gpudiag::input {

/// The base of layouts. It keeps each line that they write at the number that it has in the file, where it can.
class Rewriter : public ByteSource {
 public:
  explicit Rewriter(Stream& stream) : stream_(stream) {}
  std::string_view read() final;

 protected:
  /// Reads a little, and perhaps writes. False at the end.
  virtual bool step() = 0;

  Stream& stream() { return stream_; }
  /// Without its line end, and shortened if far too long; valid until the next call.
  std::optional<std::string_view> read_line();
  /// How many lines read_line() gave.
  std::uint64_t lines_read() const { return lines_read_; }

  /// Writes one line, after filler up to line `number` unless that is taken or this step has written already.
  void write(std::uint64_t number, std::string_view prefix, std::string_view text);
  /// The same for a message of several lines, each of which gets the prefix.
  void write_message(std::uint64_t number, std::string_view prefix, std::string_view message);
  /// Writes filler for the last lines that were read, so that the count of lines stays true.
  void fill_to_last_line();
  /// Says, once, that a part of a message was dropped.
  void report_shortened_value(const Layer& layer);

 private:
  friend class PieceJoiner;

  Stream& stream_;
  std::string line_;
  std::uint64_t lines_read_ = 0;
  std::uint64_t lines_written_ = 0;
  /// Filler is counted rather than stored, as there can be any amount. It goes out before `waiting_`.
  std::uint64_t filler_owed_ = 0;
  std::string waiting_;
  std::string output_;
  bool ended_ = false;
  bool has_shortened_ = false;
};

/// For layouts in which every step starts with a line.
class LineRewriter : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  virtual void rewrite(std::string_view line) = 0;
  virtual void finish() {}
  bool step() final;
};

}  // namespace gpudiag::input
