#include "input/layouts/screen/screen.h"

#include "input/layouts/layouts.h"

namespace gpudiag::input {

std::unique_ptr<ByteSource> open_screen_copy(Stream& stream, std::string_view sample, const Layer& layer) {
  const Sample rows(sample);
  for (const auto open : {open_marked_cuts, open_wrapped_lines, open_unmarked_cuts}) {
    if (auto source = open(stream, rows, layer)) return source;
  }
  return nullptr;
}

}  // namespace gpudiag::input
