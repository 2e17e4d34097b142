#include <doctest/doctest.h>

#include <string>

#include "base/lines.h"
#include "base/pattern.h"
#include "base/strings.h"

namespace gpudiag {
namespace {

TEST_CASE("a part is found at every place, and not past the end") {
  const std::string part = " : x :";
  for (std::size_t size = 0; size < 70; ++size) {
    for (std::size_t place = 0; place <= size; ++place) {
      const std::string text = (std::string(place, ' ') + part + std::string(size, ':')).substr(0, size);
      CHECK(find_part(text, part) == text.find(part));
    }
  }
}

TEST_CASE("lines are counted, also more of them than a lane can hold") {
  for (const std::size_t lines : {0, 1, 31, 32, 33, 4063, 4064, 4065, 70000}) {
    CHECK(count_lines(std::string(lines, '\n') + "open") == lines);
  }
}

TEST_CASE("a pattern finds the same before and after it has become machine code") {
  const Pattern pattern(R"(^(?P<name>\w+)\s(\d+)$)");
  for (int round = 0; round < 20; ++round) {
    CHECK(pattern.search("pid 12")["name"] == "pid");
    CHECK_FALSE(pattern.found_in("pid\v12"));
    CHECK_FALSE(pattern.found_in("process_id 12\n"));
  }
}

}  // namespace
}  // namespace gpudiag
