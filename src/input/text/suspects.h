#pragma once

#include <cstddef>
#include <string_view>

namespace gpudiag::input {

/// Where the first byte is that cleaning might change, or npos. All text passes through here, so it looks at many bytes
/// at a time and knows nothing of lines. It may point at harmless text.
std::size_t find_suspect(std::string_view text);

}  // namespace gpudiag::input
