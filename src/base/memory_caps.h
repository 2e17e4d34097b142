#pragma once

#include <sys/resource.h>

namespace gpudiag {

/// Under such a `ulimit`, addresses that are only reserved for speed might be lacking for the work itself.
inline bool has_little_memory() {
  constexpr rlim_t kAmpleBytes = rlim_t{1} << 30;
  const auto is_low = [](auto resource) {
    rlimit limit{};
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur < kAmpleBytes;
  };
  return is_low(RLIMIT_AS) || is_low(RLIMIT_DATA);
}

}  // namespace gpudiag
