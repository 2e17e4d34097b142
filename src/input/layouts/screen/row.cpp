#include "input/layouts/screen/row.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "base/utf8.h"
#include "input/limits.h"
#include "input/text/terminal_codes.h"

namespace gpudiag::input {
namespace {

constexpr std::size_t kMostBytes = 4 * kWidestScreen;

/// Whether each byte is one column. Every input pays for this, so it takes eight bytes at a time.
bool is_printable_ascii(std::string_view text) {
  constexpr std::uint64_t kEachByte = 0x0101010101010101;
  const auto unprintable_bits = [&](std::size_t at) {
    std::uint64_t word = 0;
    std::memcpy(&word, text.data() + at, sizeof word);
    return (word | (word - kEachByte * ' ')) & kEachByte * 0x80;
  };
  std::uint64_t bits = 0;
  if (text.size() < sizeof bits) {
    return std::all_of(text.begin(), text.end(), [](unsigned char c) { return c >= ' ' && c < 0x80; });
  }
  for (std::size_t at = 0; at + sizeof bits < text.size(); at += sizeof bits) bits |= unprintable_bits(at);
  return (bits | unprintable_bits(text.size() - sizeof bits)) == 0;
}

bool is_double_width(char32_t code) {
  return (code >= 0x2e80 && code <= 0xd7a3) || (code >= 0xff01 && code <= 0xff60) || code >= 0x1f300;
}

/// A carriage return starts again at the left, as progress bars do.
void count_columns(Row& row) {
  constexpr std::size_t kTabStop = 8;
  std::string_view rest = row.text.substr(row.text.rfind('\r') + 1);
  if (rest.size() > kMostBytes) return;
  row.characters = row.cells = 0;
  while (!rest.empty()) {
    std::size_t bytes = 1;
    if (rest.front() == '\x1b') {
      bytes = escape_sequence_length(rest);
      row.characters += bytes - 1;
    } else if (rest.front() == '\t') {
      row.cells += kTabStop - row.cells % kTabStop;
    } else if (static_cast<unsigned char>(rest.front()) < 0x80) {
      ++row.cells;
    } else {
      const Character next = first_character(rest);
      bytes = next.bytes;
      row.cells += is_double_width(next.code) ? 2 : 1;
    }
    ++row.characters;
    rest.remove_prefix(bytes);
  }
}

void find_widths(Sample& sample) {
  constexpr std::size_t kFullRowsPerWiderRow = 3;
  std::array<std::uint32_t, kWidestScreen + 2> ending_at{};
  for (const Row& row : sample.rows) ++ending_at[std::min(row.columns(), kWidestScreen + 1)];
  std::size_t most = 0;
  std::size_t wider = 0;
  for (std::size_t width = kWidestScreen; width >= kNarrowestScreen; --width) {
    wider += ending_at[width + 1];
    const std::size_t full = ending_at[width];
    // One or two rows that end just before a usual width have more likely lost a space.
    const bool lost_spaces = is_usual_width(width) && ending_at[width - 1] > 0 && ending_at[width - 1] <= 2;
    if (wider == 0 && sample.widest == 0 && (full > 0 || lost_spaces)) sample.widest = width;
    if (full <= most || full < wider * kFullRowsPerWiderRow) continue;
    sample.commonest = width == sample.widest ? 0 : width;
    most = full;
  }
  const auto ends_bare = [&](const Row& row) { return row.columns() == sample.widest && row.end_spaces != 1; };
  const bool has_space =
      sample.widest > 0 && ending_at[sample.widest] > 0 && std::ranges::none_of(sample.rows, ends_bare);
  sample.widest_with_space = sample.widest + (has_space ? 1 : 0);
}

}  // namespace

Row::Row(std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  text = line.substr(0, line.find_last_not_of(' ') + 1);
  end_spaces = line.size() - text.size();
  characters = cells = text.size();
  if (text.size() > kMostBytes || !is_printable_ascii(text)) count_columns(*this);
}

Sample::Sample(std::string_view start) : text(start) {
  // The end of a full sample is seldom that of its file, and the stump of a line would pass for a rest.
  if (start.size() >= kSampleBytes) start = start.substr(0, start.rfind('\n') + 1);
  rows.reserve(start.size() / kNarrowestScreen + 1);
  while (!start.empty()) {
    const std::size_t end = std::min(start.find('\n'), start.size());
    rows.emplace_back(start.substr(0, end));
    start.remove_prefix(std::min(end + 1, start.size()));
  }
  find_widths(*this);
}

}  // namespace gpudiag::input
