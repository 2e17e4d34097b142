#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gpudiag {

/// An RE2 expression as machine code from PCRE2, which finds groups far faster. PCRE2 backtracks, and reads
/// some characters otherwise, so this takes only short ASCII text and leaves all else to RE2. Thread-safe.
class JitRegex {
 public:
  enum class Outcome : std::uint8_t { kFound, kNotFound, kLeftToRe2 };
  /// The number and the name of each named group, by number.
  using GroupNames = std::vector<std::pair<std::size_t, std::string>>;

  /// Null if the build has no PCRE2, or the expression does not suit it.
  static std::unique_ptr<JitRegex> compile(const std::string& expression);
  virtual ~JitRegex() = default;

  /// Fills `groups`, if given, on a match.
  virtual Outcome search(std::string_view text, std::vector<std::string_view>* groups) const = 0;
  virtual const GroupNames& names() const = 0;
};

}  // namespace gpudiag
