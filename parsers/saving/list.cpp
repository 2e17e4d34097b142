#include "parsers/formats.h"

namespace gpudiag {

LineFormat late_layout_format();

void add_saving_formats(Formats& formats) { formats.lines.push_back(late_layout_format()); }

}  // namespace gpudiag
