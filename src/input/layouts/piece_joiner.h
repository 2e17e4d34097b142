#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "input/layouts/rewriter.h"

namespace gpudiag::input {

/// Containers and notebooks store a program's output as it arrived, so a line may come in pieces, with those of the
/// other stream in between. This writes each line whole, with the number and prefix of its first piece.
class PieceJoiner {
 public:
  explicit PieceJoiner(Rewriter& output) : output_(output) {}

  /// `stream` is `stdout` or `stderr`. What follows the last line feed of `text` waits for the rest of its line.
  void add(std::string_view stream, std::uint64_t number, std::string_view prefix, std::string_view text);
  bool is_open(std::string_view stream) const { return !lines_.at(index_of(stream)).text.empty(); }
  /// Writes the lines that never got their end.
  void flush();

 private:
  struct OpenLine {
    std::uint64_t number = 0;
    std::string prefix;
    std::string text;
  };

  static std::size_t index_of(std::string_view stream) { return stream == "stderr" ? 1 : 0; }
  void write(OpenLine& line);

  Rewriter& output_;
  std::array<OpenLine, 2> lines_;
};

}  // namespace gpudiag::input
