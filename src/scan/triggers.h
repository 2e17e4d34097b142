#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace gpudiag {

struct TriggerHit {
  /// A position in the line that holds the trigger.
  std::size_t offset = 0;
  /// Its index among the strings.
  std::size_t trigger = 0;
};

/// Finds many strings in one pass. Thread-safe.
class TriggerSet {
 public:
  virtual ~TriggerSet() = default;
  /// Replaces `hits` with those in `lines`, in order of position.
  virtual void scan(std::string_view lines, std::vector<TriggerHit>& hits) const = 0;
  /// A form that loads faster than the strings compile; empty if there is none.
  virtual std::string pack() const { return {}; }
};

/// The fastest that the build and the CPU allow. `packed` is used if it was made from these strings.
std::unique_ptr<TriggerSet> make_trigger_set(const std::vector<std::string>& strings, std::string_view packed);
/// Null unless the strings are few, ASCII and of five characters or more, and the CPU has AVX2.
std::unique_ptr<TriggerSet> make_small_trigger_set(const std::vector<std::string>& strings);
std::unique_ptr<TriggerSet> make_re2_trigger_set(const std::vector<std::string>& strings);

}  // namespace gpudiag
