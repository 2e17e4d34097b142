#include "input/layouts/mail.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "input/limits.h"

namespace gpudiag::input {
namespace {

constexpr std::size_t kMaxHeaderBytes = 64 * kKibibyte;
constexpr std::size_t kMaxMultiparts = 16;
constexpr std::size_t kMaxParameterBytes = 255;

/// `Name:`, or the space with which a header goes on
bool is_header_line(std::string_view line) {
  const std::string_view name = consume_while(line, [](char c) { return c > ' ' && c != ':'; });
  return name.empty() ? line.starts_with(' ') || line.starts_with('\t') : is_alpha(name[0]) && line.starts_with(':');
}

/// `From ada@example.org Mon Mar  2 10:00:00 2026`. Not every mailbox escapes a sentence that starts with `From`.
bool is_envelope(std::string_view line) {
  if (!consume(line, "From ")) return false;
  const std::string_view day = trim_left(after(line, " ")).substr(0, 4);
  return day.size() == 4 && day.back() == ' ' && is_alpha(day.front()) && contains("Mon Tue Wed Thu Fri Sat Sun ", day);
}

bool is_base64(std::string_view line) {
  return std::ranges::all_of(line,
                             [](char c) { return is_alpha(c) || is_digit(c) || c == '+' || c == '/' || c == '='; });
}

/// What follows `marker`, which is in lower case, in whichever case `text` has it.
std::string_view after_any_case(std::string_view text, std::string_view marker) {
  return text.substr(text.size() - after(lower(text), marker).size());
}

std::string_view header(std::string_view headers, const std::string& name) {
  return trim(before(after_any_case(headers, "\n" + name + ":"), "\n"));
}

/// Of `type; name=value` or `type; name="value"`.
std::string_view parameter(std::string_view header, const std::string& name) {
  std::string_view value = after_any_case(header, name + "=");
  return clip(consume(value, "\"") ? before(value, "\"") : trim(before(value, ";")), kMaxParameterBytes);
}

void decode_quoted_printable(std::string_view line, std::string& bytes) {
  const bool is_ended = line.ends_with('\n');
  line = trim_right(line);
  const bool goes_on = line.ends_with('=');
  if (goes_on) line.remove_suffix(1);
  while (!line.empty()) {
    const bool is_code = line.size() > 2 && line[0] == '=' && is_hex_digit(line[1]) && is_hex_digit(line[2]);
    bytes += is_code ? static_cast<char>(parse_hex(line.substr(1, 2)).value_or(0)) : line[0];
    line.remove_prefix(is_code ? 3 : 1);
  }
  if (is_ended && !goes_on) bytes += '\n';
}

}  // namespace

bool Mail::recognises(Stream& stream) {
  constexpr std::size_t kLongestName = 80;
  const bool is_mailbox = stream.head(kLongestName).starts_with("From ");
  if (!is_mailbox && !is_header_line(stream.head(kLongestName))) return false;
  const std::string_view head = stream.head(kMaxHeaderBytes);
  std::string_view rest = is_mailbox ? after(head, "\n") : head;
  bool is_mime = false;
  for (; !rest.starts_with('\n') && !rest.starts_with("\r\n"); rest = after(rest, "\n")) {
    if (!is_header_line(rest)) return false;
    constexpr std::string_view kMime = "mime-version:";
    is_mime = is_mime || lower(rest.substr(0, kMime.size())) == kMime;
  }
  return is_mime;
}

/// With its line feed. An overlong line comes in pieces.
std::string_view Mail::peek_line() {
  std::string_view bytes = stream_.peek().substr(0, kMaxLineBytes);
  if (!contains(bytes, "\n")) bytes = stream_.head(kMaxLineBytes);
  return bytes.substr(0, before(bytes, "\n").size() + 1);
}

/// Each on one line, after a line feed.
std::string Mail::read_headers() {
  std::string headers;
  if (peek_line().starts_with("From ")) stream_.skip(peek_line().size());
  for (std::string_view line = peek_line(); is_header_line(line) && !trim(line).empty(); line = peek_line()) {
    if (headers.size() < kMaxHeaderBytes) headers.append(is_space(line.front()) ? "" : "\n").append(trim_right(line));
    stream_.skip(line.size());
  }
  return headers;
}

bool Mail::ends_part(std::string_view line) {
  if (is_mailbox_ && is_envelope(line)) {
    multiparts_.clear();
    return headers_follow_ = true;
  }
  line = trim_right(line);
  for (std::size_t depth = multiparts_.size(); depth > 0; --depth) {
    std::string_view rest = line;
    if (!consume(rest, multiparts_[depth - 1].delimiter) || (!rest.empty() && rest != "--")) continue;
    headers_follow_ = rest.empty();
    multiparts_.resize(headers_follow_ ? depth : depth - 1);
    return true;
  }
  return false;
}

void Mail::decode(std::string_view line) {
  if (encoding_ == Encoding::kQuotedPrintable) return decode_quoted_printable(line, bytes_);
  // A list adds its footer in plain text.
  if (encoding_ == Encoding::kBase64 && !is_base64(trim(line))) encoding_ = Encoding::kNone;
  if (encoding_ == Encoding::kBase64) return base64_.decode(trim(line), bytes_);
  bytes_ += line;
}

/// The subject comes last, so that it does not shift the numbers of the lines.
void Mail::end_text() {
  constexpr std::size_t kLongestPointer = 512;
  text_points_to_html_ = bytes_.size() < kLongestPointer && contains(lower(bytes_), "html");
  if (subject_.empty()) return;
  if (!bytes_.empty() && bytes_.back() != '\n') bytes_ += '\n';
  bytes_ += "Subject: " + std::exchange(subject_, {}) + "\n";
}

std::string_view Mail::read() {
  bytes_.clear();
  while (in_part_ && bytes_.size() < kChunkBytes) {
    const std::string_view line = peek_line();
    in_part_ = !line.empty() && !ends_part(line);
    if (in_part_) decode(line);
    stream_.skip(line.size());
  }
  if (!in_part_ && std::exchange(in_text_, false)) end_text();
  return bytes_;
}

std::optional<Mail::Part> Mail::next_part() {
  while (!stream_.peek().empty()) {
    const std::string headers = std::exchange(headers_follow_, false) ? read_headers() : "";
    const std::string_view content = header(headers, "content-type");
    if (const std::string_view subject = header(headers, "subject"); !subject.empty()) subject_ = subject;
    const std::string type = lower(trim(before(content, ";")));
    if (type.starts_with("multipart/") && multiparts_.size() < kMaxMultiparts) {
      multiparts_.push_back({"--" + std::string(parameter(content, "boundary")), type == "multipart/alternative"});
    }
    while (!peek_line().empty() && trim(peek_line()).empty()) stream_.skip(peek_line().size());
    if (const std::string_view line = peek_line(); line.empty() || ends_part(line)) {
      stream_.skip(line.size());
      continue;
    }

    const std::string encoding = lower(header(headers, "content-transfer-encoding"));
    encoding_ = encoding == "base64" ? Encoding::kBase64 : Encoding::kNone;
    if (encoding == "quoted-printable") encoding_ = Encoding::kQuotedPrintable;
    base64_ = {};
    in_part_ = true;
    Part part{std::string(parameter(header(headers, "content-disposition"), "filename")), type == "text/html"};
    if (part.name.empty()) part.name = parameter(content, "name");
    if (!part.name.empty()) return part;
    if (part.is_html && !text_points_to_html_ && std::ranges::any_of(multiparts_, &Multipart::has_alternatives)) {
      drain(*this);
      continue;
    }
    in_text_ = true;
    if (++texts_ > 1) part.name = "text (" + std::to_string(texts_) + ")";
    return part;
  }
  return std::nullopt;
}

}  // namespace gpudiag::input
