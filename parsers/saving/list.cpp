#include "parsers/formats.h"

namespace gpudiag {

LineFormat late_layout_format();
void check_for_late_layout(const Line& line, Sink& sink);

void add_saving_formats(Formats& formats) {
  formats.lines.push_back(late_layout_format());
  formats.check_triggering_line = check_for_late_layout;
}

}  // namespace gpudiag
