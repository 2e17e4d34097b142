#include "base/lines.h"

#include <algorithm>

#include "base/lanes.h"

namespace gpudiag {

std::uint64_t count_lines(std::string_view text) {
  return with_widest_lanes([text]<typename Lanes>() mutable {
    constexpr std::size_t kMostThatALaneCounts = 127;
    std::uint64_t lines = 0;
    while (text.size() >= sizeof(Lanes)) {
      const std::size_t bytes = std::min(text.size() / sizeof(Lanes), kMostThatALaneCounts) * sizeof(Lanes);
      Lanes counts{};
#pragma GCC unroll 4
      for (std::size_t at = 0; at < bytes; at += sizeof(Lanes)) {
        Lanes next;
        load_lanes(next, text.data() + at);
        counts -= next == '\n';
      }
      std::array<std::uint8_t, sizeof(Lanes)> each{};
      std::memcpy(each.data(), &counts, sizeof counts);
      std::uint16_t sum = 0;
      for (const std::uint8_t count : each) sum += count;
      lines += sum;
      text.remove_prefix(bytes);
    }
    return lines + static_cast<std::uint64_t>(std::count(text.begin(), text.end(), '\n'));
  });
}

}  // namespace gpudiag
