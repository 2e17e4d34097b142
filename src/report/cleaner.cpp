#include "report/cleaner.h"

#include <fmt/core.h>

#include "base/strings.h"
#include "base/utf8.h"
#include "report/sentences.h"

namespace gpudiag::report {
namespace {

constexpr std::size_t kMaxLineBytes = 1200;
constexpr std::size_t kMaxProseBytes = 2400;
/// Redaction sees well beyond the cut, so that no half of a detail is left standing there.
constexpr std::size_t kMaxRedactedBytes = 4 * kMaxLineBytes;

/// Terminal controls, and the characters that break a line or reverse its direction.
bool is_control(char32_t code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::string escaped(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    out += consume_while(text, [](char c) { return c >= ' ' && c <= '~'; });
    if (text.empty()) break;
    const Character next = first_character(text);
    const std::string_view bytes = text.substr(0, next.bytes);
    if (is_space(text.front())) {
      out += ' ';
    } else if (!next.is_utf8 || is_control(next.code)) {
      for (const char c : bytes) out += fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
    } else {
      out += bytes;
    }
    text.remove_prefix(bytes.size());
  }
  return out;
}

/// Quotes keep a value from the shell, but not from the terminal.
bool is_fit_for_a_command(std::string_view value) { return value.size() <= kMaxLineBytes && escaped(value) == value; }

}  // namespace

Cleaner::Cleaner(const Evidence& evidence, bool redact) {
  if (redact) redactor_.emplace(evidence);
}

std::string Cleaner::line(std::string_view text) {
  return shortened(condensed(escaped(redacted(clip(text, kMaxRedactedBytes))), kMaxLineBytes), kMaxLineBytes);
}

std::string Cleaner::prose(const Text& text) {
  return shortened(escaped(join(paragraphs_of(filled(text)), " ")), kMaxProseBytes);
}

std::string Cleaner::paragraphs(const Text& text) {
  std::vector<std::string> parts = paragraphs_of(filled(text));
  for (std::string& part : parts) part = escaped(part);
  return shortened(join(parts, "\n\n"), kMaxProseBytes);
}

std::string Cleaner::command(const Text& text) {
  Text clean{text.pattern, {}};
  for (const auto& [name, value] : text.values.entries()) {
    if (!is_fit_for_a_command(value)) return {};
    clean.values.set(name, redacted(value));
  }
  const std::string command(trim(render_command(clean)));
  return command.size() <= kMaxProseBytes ? command : "";
}

std::optional<std::vector<std::string>> Cleaner::replaced() const {
  return redactor_ ? std::optional(redactor_->summary()) : std::nullopt;
}

std::string Cleaner::filled(const Text& text) {
  Text clean{text.pattern, {}};
  for (const auto& [name, value] : text.values.entries()) clean.values.set(name, line(value));
  return render(clean);
}

std::string Cleaner::redacted(std::string_view text) { return redactor_ ? redactor_->redact(text) : std::string(text); }

}  // namespace gpudiag::report
