#pragma once

#include <cstdint>
#include <string>

#include "input/bytes/stream.h"

namespace gpudiag::input {

/// Cuts JSON into tokens. Unlike a JSON library it is pulled from a stream in bounded memory, knows each token's line,
/// and goes on after text that is cut, invalid or no JSON at all.
class JsonTokens {
 public:
  enum class Kind {
    kOpenObject,
    kCloseObject,
    kOpenArray,
    kCloseArray,
    kKey,
    kString,
    /// A number, `true`, `false` or `null`
    kWord,
    kLineEnd,
    kEnd
  };

  explicit JsonTokens(Stream& stream) : stream_(stream) {}

  Kind next();
  /// Of the last key, string or word, with its escapes undone.
  const std::string& text() const { return text_; }
  /// Whether the last string was too long, so that only its end was kept.
  bool is_shortened() const { return is_shortened_; }
  /// How many line ends have passed.
  std::uint64_t line_ends() const { return line_ends_; }

 private:
  char peek();
  void read_string();
  void read_escape();
  void read_word();

  Stream& stream_;
  std::string text_;
  bool is_shortened_ = false;
  std::uint64_t line_ends_ = 0;
};

}  // namespace gpudiag::input
