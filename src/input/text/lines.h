#pragma once

#include <cstdint>
#include <string>

#include "input/bytes/ledger.h"
#include "input/bytes/stream.h"
#include "input/input.h"

namespace gpudiag::input {

/// Cuts bytes into blocks of whole lines. It ends each line with a line feed alone, drops NULs and shortens overlong
/// lines; a stretch with nothing suspect in it passes without a copy.
class LineSplitter : public TextSource {
 public:
  LineSplitter(ByteSource& source, const Layer& layer) : source_(source), layer_(layer) {}
  std::string_view next_block() override;
  /// Whether the last block is known to have no suspect.
  bool block_is_sound() const { return block_is_sound_; }

 private:
  std::string_view take_sound_lines();
  void copy_lines();
  void copy_text(std::string_view text);
  void end_line();
  void finish();
  bool is_between_lines() const { return copied_.empty() && !after_return_; }

  ByteSource& source_;
  const Layer& layer_;
  std::string_view chunk_;
  bool block_is_sound_ = false;
  /// The first `whole_bytes_` are whole lines, and an open line follows.
  std::string copied_;
  std::size_t whole_bytes_ = 0;
  bool after_return_ = false;
  std::uint64_t zeros_ = 0;
  bool line_is_cut_ = false;
  std::uint64_t cut_lines_ = 0;
  bool ended_ = false;
};

}  // namespace gpudiag::input
