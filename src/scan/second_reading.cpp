#include "scan/second_reading.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/strings.h"
#include "evidence/broken_lines.h"
#include "input/layouts/screen/row.h"
#include "input/layouts/screen/screen.h"
#include "input/limits.h"
#include "input/prefix.h"
#include "input/prefixes/cursor.h"

namespace gpudiag {
namespace {

/// A longer text has enough long lines to show an edge by their shapes.
constexpr std::size_t kMaxTextBytes = 256 << 10;
constexpr std::size_t kMaxTriedBytes = 4 << 10;

std::size_t columns_of(std::string_view row) {
  return static_cast<std::size_t>(std::ranges::count_if(row, [](unsigned char c) { return (c & 0xc0U) != 0x80U; }));
}

/// Zero if no screen has that width.
std::size_t widest_of(const std::vector<std::string_view>& rows) {
  std::size_t width = 0;
  for (const std::string_view row : rows) {
    if (row.size() > width) width = std::max(width, columns_of(row));
  }
  return width >= input::kNarrowestScreen && width <= input::kWidestScreen ? width : 0;
}

bool may_go_on(std::string_view row, std::string_view next) {
  // `SIGTERM` and `Traceback` make no word, but a pattern would take them for the name of another signal.
  const bool ends_in_capitals = std::ranges::all_of(row.substr(row.size() - 2), input::is_upper);
  if (next.empty() ||
      (ends_in_capitals && is_alpha(next.front()) && std::ranges::any_of(next.substr(0, 2), input::is_lower)))
    return false;
  Origin ignored;
  return strip_prefixes(next, ignored).size() == next.size();
}

struct Unwrapped {
  std::string text;
  /// The first of the lines that were joined, for a cheap trial.
  std::string joined_lines;
  std::uint64_t filler_lines = 0;
};

Unwrapped unwrap(const std::vector<std::string_view>& rows, std::size_t width) {
  Unwrapped result;
  for (auto row = rows.begin(); row != rows.end();) {
    const std::size_t start = result.text.size();
    const auto first = row;
    for (bool goes_on = true; goes_on; ++row) {
      result.text += *row;
      goes_on = row->size() >= width && columns_of(*row) == width && row + 1 != rows.end() && may_go_on(*row, row[1]) &&
                result.text.size() - start + row[1].size() <= input::kMaxLineBytes;
    }
    result.text += '\n';
    if (row - first > 1 && result.joined_lines.size() < kMaxTriedBytes) result.joined_lines.append(result.text, start);
    for (auto rest = first + 1; rest != row; ++rest, ++result.filler_lines) result.text.append(kFillerLine) += '\n';
  }
  return result;
}

std::set<std::string> kinds_of(const Evidence& evidence) {
  std::set<std::string> kinds;
  for (const Event& event : evidence.events) kinds.insert(event.kind);
  return kinds;
}

}  // namespace

std::string_view SecondReading::next_block() {
  const std::string_view block = source_.next_block();
  if (text_ && text_->size() + block.size() > kMaxTextBytes) text_.reset();
  if (text_) *text_ += block;
  return block;
}

std::optional<Evidence> SecondReading::improve(const Evidence& first, const Scanner& scanner,
                                               const std::string& host) const {
  // Filler shows that a layout was undone, after which the widths are no longer those of a screen.
  if (!text_ || text_->empty() || filler_lines() > 0) return std::nullopt;
  const std::vector<std::string_view> rows = split(std::string_view(*text_).substr(0, text_->size() - 1), '\n');
  const std::size_t width = widest_of(rows);
  if (width == 0) return std::nullopt;
  const Unwrapped unwrapped = unwrap(rows, width);
  if (unwrapped.filler_lines == 0) return std::nullopt;

  const std::string& name = first.inputs.front().path;
  const std::set<std::string> known = kinds_of(first);
  if (std::ranges::includes(known, kinds_of(scanner.scan(name, unwrapped.joined_lines)))) return std::nullopt;
  Evidence second = scanner.scan(name, unwrapped.text, host);
  const std::set<std::string> found = kinds_of(second);
  if (found == known || !std::ranges::includes(found, known)) return std::nullopt;

  InputRecord& record = second.inputs.front();
  record.filler_lines = unwrapped.filler_lines;
  record.problems.push_back(
      fmt::format("{} at column {}, where a known message goes on in the next line; save it with {}", kSeemsWrapped,
                  width, input::kHowToSave));
  return second;
}

}  // namespace gpudiag
