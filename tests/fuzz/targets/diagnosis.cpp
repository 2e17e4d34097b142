// Any file, through every stage to a report.

#include "fuzz/checks.h"

void gpudiag::testing::fuzz(std::string_view input) { check_report(read_any(input), input.size()); }
