#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "input/input.h"
#include "scan/scanner.h"

namespace gpudiag {

/// Passes a text on, and keeps it if it is short, so that it can be read again as if a terminal had wrapped it. One
/// wrapped line looks like any longest line; only the parsers can tell that it makes sense with the next.
class SecondReading : public TextSource {
 public:
  explicit SecondReading(TextSource& source) : source_(source) {}

  std::string_view next_block() override;
  std::uint64_t filler_lines() const override { return source_.filler_lines(); }

  /// The evidence with the widest lines joined to those below them, if it has all the kinds of events of the `first`
  /// reading and more.
  std::optional<Evidence> improve(const Evidence& first, const Scanner& scanner, const std::string& host) const;

 private:
  TextSource& source_;
  /// Absent once the text is too long.
  std::optional<std::string> text_ = std::string();
};

}  // namespace gpudiag
