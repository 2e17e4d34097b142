#include "input/layouts/piece_joiner.h"

#include "input/limits.h"

namespace gpudiag::input {

void PieceJoiner::add(std::string_view stream, std::uint64_t number, std::string_view prefix, std::string_view text) {
  OpenLine& line = lines_.at(index_of(stream));
  // A progress bar draws over its line for hours, and each drawing has a time of its own.
  if (text.starts_with('\r')) write(line);
  if (const std::size_t last_feed = text.rfind('\n'); last_feed != std::string_view::npos) {
    std::string_view whole = text.substr(0, last_feed + 1);
    text.remove_prefix(whole.size());
    if (!line.text.empty()) {
      const std::size_t rest = whole.find('\n') + 1;
      line.text += whole.substr(0, rest);
      whole.remove_prefix(rest);
      write(line);
    }
    if (!whole.empty()) output_.write_message(number, prefix, whole);
  }
  if (text.empty()) return;
  if (line.text.empty()) {
    line.number = number;
    line.prefix = prefix;
  }
  line.text += text;
  if (line.text.size() > kMaxRecordBytes) write(line);
}

void PieceJoiner::flush() {
  const bool in_order = lines_[0].number <= lines_[1].number;
  write(lines_.at(in_order ? 0 : 1));
  write(lines_.at(in_order ? 1 : 0));
}

void PieceJoiner::write(OpenLine& line) {
  if (!line.text.empty()) output_.write_message(line.number, line.prefix, line.text);
  line.text.clear();
}

}  // namespace gpudiag::input
