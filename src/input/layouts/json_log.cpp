#include <fmt/core.h>

#include "base/strings.h"
#include "input/layouts/journal_entry.h"
#include "input/layouts/json_tokens.h"
#include "input/layouts/layouts.h"
#include "input/layouts/piece_joiner.h"

namespace gpudiag::input {
namespace {

using Kind = JsonTokens::Kind;

constexpr std::size_t kLongestOtherObject = 16 << 10;

/// Whether `ahead` starts with a line of JSON that a program logged itself.
bool starts_with_other_object(std::string_view ahead) {
  std::string_view line = before(ahead, "\n");
  if (line.size() == kLongestOtherObject) return false;
  line = trim_right(line);
  if (line.ends_with(',') || line.ends_with('{') || line.ends_with('[')) return false;
  const bool is_record = trim_left(after(line, "\"log\":")).starts_with('"') || contains(line, "\"MESSAGE\"") ||
                         contains(line, "\"__REALTIME_TIMESTAMP\"") ||
                         trim_left(after(line, "\"dmesg\":")).starts_with('[');
  return !is_record;
}

/// Each record becomes a line. Other lines between them pass as they are.
class JsonLog : public JournalRewriter {
 public:
  /// Docker keeps each line feed, so a record without one is a piece of a line. Log collectors drop them all.
  JsonLog(Stream& stream, const Layer& layer, bool keeps_line_feeds)
      : JournalRewriter(stream), tokens_(stream), layer_(layer), keeps_line_feeds_(keeps_line_feeds) {}

 private:
  /// Of dmesg or Docker.
  struct Record {
    std::optional<std::string> message;
    std::uint64_t line = 0;
    std::string time;
    std::string stream;
    bool from_kernel = false;
    /// Of the object that holds the message.
    std::uint64_t depth = 0;
  };

  std::uint64_t line_number() const { return lines_read() + tokens_.line_ends() + 1; }

  bool step() override {
    if (at_line_start_ && !starts_json()) return pass_line();
    const Kind kind = tokens_.next();
    at_line_start_ = kind == Kind::kLineEnd;
    if (kind == Kind::kKey) key_ = tokens_.text();
    if (kind == Kind::kString || kind == Kind::kWord) take_value(kind);
    if (kind == Kind::kOpenArray && key_ == "MESSAGE") message_bytes_.emplace();
    if (kind == Kind::kCloseArray) end_array();
    if (kind == Kind::kOpenObject) ++depth_;
    if (kind == Kind::kCloseObject) end_object();
    if (kind != Kind::kEnd) return true;
    abandon();
    pieces_.flush();
    return false;
  }

  /// Within a pretty-printed object, lines are indented.
  bool starts_json() {
    const std::string_view start = stream().head(3);
    if (depth_ > 0 && !start.empty() && contains(" \t}]", start.substr(0, 1))) return true;
    abandon();
    const bool opens_object =
        start.starts_with("{\"") || start == "{ \"" || start.starts_with("{\n") || start == "{\r\n";
    return opens_object && !starts_with_other_object(stream().head(kLongestOtherObject));
  }

  bool pass_line() {
    const std::uint64_t number = line_number();
    const std::optional<std::string_view> line = read_line();
    pieces_.flush();
    if (line) write(number, "", *line);
    return line.has_value();
  }

  void take_value(Kind kind) {
    const std::string& value = tokens_.text();
    if (kind == Kind::kString && tokens_.is_shortened()) report_shortened_value(layer_);
    if (message_bytes_) {
      // The journal writes a message with control codes as an array of bytes.
      const auto byte = static_cast<char>(parse_int(value).value_or('?'));
      if (message_bytes_->size() == kMaxRecordBytes) return report_shortened_value(layer_);
      *message_bytes_ += byte;
    } else if (key_ == "msg" || key_ == "log") {
      record_.message = value;
      record_.line = line_number();
      record_.depth = depth_;
      record_.from_kernel = key_ == "msg";
    } else if (key_ == "time") {
      constexpr std::size_t kLongestTime = 64;
      record_.time = value.substr(0, kLongestTime);
    } else if (key_ == "stream") {
      record_.stream = value;
    } else if (kind == Kind::kString || value != "null") {
      set_journal_field(key_, value, line_number());
    }
  }

  void end_array() {
    if (message_bytes_) set_journal_field("MESSAGE", *message_bytes_, line_number());
    message_bytes_.reset();
  }

  void end_object() {
    if (depth_ > 0) --depth_;
    end_array();
    end_journal_entry();
    // A record may hold an object of labels, and lie within other objects.
    if (depth_ == 0 || depth_ < record_.depth) end_record();
  }

  void end_record() {
    if (record_.message && keeps_line_feeds_ && !record_.from_kernel) {
      pieces_.add(record_.stream, record_.line, record_prefix(), *record_.message);
    } else if (record_.message) {
      write_message(record_.line, record_prefix(), *record_.message);
    }
    record_ = {};
  }

  std::string record_prefix() const {
    if (record_.time.empty()) return record_.from_kernel ? "kernel: " : "";
    const bool is_iso = record_.time.find('-') == std::string_view("2026").size();
    return is_iso ? record_.time + " " : fmt::format("[{:>12}] ", record_.time);
  }

  void abandon() {
    if (depth_ == 0) return;
    depth_ = 0;
    end_object();
    pieces_.flush();
    if (!std::exchange(reported_, true)) layer_.report("has a JSON record that is cut off");
  }

  JsonTokens tokens_;
  const Layer& layer_;
  bool keeps_line_feeds_;
  PieceJoiner pieces_{*this};
  std::string key_;
  Record record_;
  std::optional<std::string> message_bytes_;
  std::uint64_t depth_ = 0;
  bool at_line_start_ = true;
  bool reported_ = false;
};

bool has_line_starting(std::string_view sample, std::string_view start) {
  return sample.starts_with(start) || contains(sample, "\n" + std::string(start));
}

bool names_a_stream(std::string_view sample) {
  const std::string_view value = trim_left(after(sample, "\"stream\":"));
  return value.starts_with("\"stdout\"") || value.starts_with("\"stderr\"");
}

}  // namespace

std::unique_ptr<ByteSource> open_json_log(Stream& stream, std::string_view sample, const Layer& layer) {
  if (!has_line_starting(sample, "{")) return nullptr;
  const auto has_keys = [&](std::string_view first, std::string_view second) {
    return contains(sample, first) && contains(sample, second);
  };
  const bool is_journal = contains(sample, "\"__REALTIME_TIMESTAMP\"") || has_keys("\"MESSAGE\"", "\"_TRANSPORT\"");
  const bool is_docker =
      has_line_starting(sample, "{\"log\":") || (contains(sample, "\"log\":") && names_a_stream(sample));
  if (!is_journal && !is_docker && !has_keys("\"dmesg\":", "\"msg\":")) return nullptr;
  return std::make_unique<JsonLog>(stream, layer, contains(sample, "\\n\","));
}

}  // namespace gpudiag::input
