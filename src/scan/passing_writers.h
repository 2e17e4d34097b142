#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "evidence/origin.h"

namespace gpudiag {

/// A process that is known by its name or id alone. Ranks stay for a whole job, but such writers come and go without
/// end in a long log, so those heard longest ago are let go.
inline bool is_passing_writer(const Origin& origin) {
  return !origin.speaker.empty() && !origin.rank && !origin.local_rank && !origin.task;
}

/// The line before which half of them were last heard. There must be some.
inline std::uint64_t middle_line(std::vector<std::uint64_t> last_lines) {
  const auto middle = last_lines.begin() + std::ssize(last_lines) / 2;
  std::nth_element(last_lines.begin(), middle, last_lines.end());
  return *middle;
}

}  // namespace gpudiag
