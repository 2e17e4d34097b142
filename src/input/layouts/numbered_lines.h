#pragma once

#include <initializer_list>
#include <string_view>

namespace gpudiag::input {

/// Whether `line` opens as if `grep -n` or `cat -n` had numbered it. So does one with a task's label.
bool has_line_number(std::string_view line);
/// Whether all of `lines` have such numbers, which rise and can be nothing else.
bool is_numbered_run(std::initializer_list<std::string_view> lines);

}  // namespace gpudiag::input
