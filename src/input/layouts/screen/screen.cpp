#include "input/layouts/screen/screen.h"

#include "input/layouts/layouts.h"

namespace gpudiag::input {
namespace {

std::unique_ptr<ByteSource> open_rows(Stream& stream, const Sample& rows, const Layer& layer) {
  for (const auto open : {open_marked_cuts, open_wrapped_lines, open_unmarked_cuts}) {
    if (auto source = open(stream, rows, layer)) return source;
  }
  return nullptr;
}

}  // namespace

std::unique_ptr<ByteSource> open_screen_copy(Stream& stream, std::string_view sample, const Layer& layer) {
  return open_rows(stream, Sample(sample), layer);
}

std::unique_ptr<ByteSource> open_end_of_screen_copy(Stream& stream, std::string_view sample, const Layer& layer) {
  Sample rows(sample);
  rows.is_late = true;
  return open_rows(stream, rows, layer);
}

}  // namespace gpudiag::input
