#include "input/layouts/json_tokens.h"

#include <algorithm>
#include <optional>

#include "base/strings.h"
#include "base/utf8.h"
#include "input/limits.h"

namespace gpudiag::input {
namespace {

constexpr std::size_t kUnicodeEscapeBytes = 6;

/// `\u001b` at the start of `text`
std::optional<char32_t> unicode_escape(std::string_view text) {
  if (text.size() < kUnicodeEscapeBytes || !text.starts_with("\\u")) return std::nullopt;
  const auto code = parse_hex(text.substr(2, 4));
  return code ? std::optional(static_cast<char32_t>(*code)) : std::nullopt;
}

bool is_word_character(char c) { return is_alpha(c) || is_digit(c) || c == '.' || c == '-' || c == '+'; }

}  // namespace

char JsonTokens::peek() {
  const std::string_view bytes = stream_.peek();
  return bytes.empty() ? '\n' : bytes.front();
}

JsonTokens::Kind JsonTokens::next() {
  while (!stream_.peek().empty()) {
    const char first = peek();
    if (is_word_character(first)) {
      read_word();
      return Kind::kWord;
    }
    stream_.skip(1);
    switch (first) {
      case '{':
        return Kind::kOpenObject;
      case '}':
        return Kind::kCloseObject;
      case '[':
        return Kind::kOpenArray;
      case ']':
        return Kind::kCloseArray;
      case '\n':
        ++line_ends_;
        return Kind::kLineEnd;
      case '"':
        read_string();
        while (peek() == ' ') stream_.skip(1);
        return peek() == ':' ? Kind::kKey : Kind::kString;
      default:
        break;
    }
  }
  return Kind::kEnd;
}

/// A line end closes a string too, so that a line that was cut costs only itself.
void JsonTokens::read_string() {
  text_.clear();
  is_shortened_ = false;
  while (peek() != '\n') {
    const std::string_view bytes = stream_.peek();
    const auto end =
        std::find_if(bytes.begin(), bytes.end(), [](char c) { return c == '"' || c == '\\' || c == '\n'; });
    const auto size = static_cast<std::size_t>(end - bytes.begin());
    text_ += bytes.substr(0, size);
    stream_.skip(size);
    if (peek() == '\\') read_escape();
    // What was printed last says most about a failure.
    if (text_.size() > 2 * kMaxRecordBytes) {
      text_.erase(0, text_.size() - kMaxRecordBytes);
      is_shortened_ = true;
    }
    if (peek() == '"') {
      stream_.skip(1);
      return;
    }
  }
}

void JsonTokens::read_escape() {
  const std::string_view bytes = stream_.head(2 * kUnicodeEscapeBytes);
  if (auto code = unicode_escape(bytes)) {
    const auto low = unicode_escape(bytes.substr(kUnicodeEscapeBytes));
    const bool is_pair = low && (*code & 0xfc00U) == 0xd800 && (*low & 0xfc00U) == 0xdc00;
    append_utf8(text_, is_pair ? 0x10000 + ((*code & 0x3ffU) << 10U | (*low & 0x3ffU)) : *code);
    stream_.skip(is_pair ? 2 * kUnicodeEscapeBytes : kUnicodeEscapeBytes);
    return;
  }
  stream_.skip(1);
  const char letter = peek();
  if (letter == '\n') return;
  const std::size_t control = std::string_view("nrtbf").find(letter);
  text_ += control == std::string_view::npos ? letter : "\n\r\t\b\f"[control];
  stream_.skip(1);
}

void JsonTokens::read_word() {
  constexpr std::size_t kLongestWord = 64;
  text_.clear();
  for (; is_word_character(peek()); stream_.skip(1)) {
    if (text_.size() < kLongestWord) text_ += peek();
  }
}

}  // namespace gpudiag::input
