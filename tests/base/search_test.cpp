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

TEST_CASE("a first character rules out only what cannot match") {
  CHECK(Pattern("(?i)^rank").found_in("Rank 3"));
  CHECK(Pattern("^(?:#\\d+ )?[Ff]rame").found_in("frame 1"));
  CHECK(Pattern("(?m)^main").found_in("start\nmain"));
  CHECK(Pattern("^a|b").found_in("cb"));
  CHECK(Pattern("(?s).*x").found_in("a\nx"));
  CHECK(Pattern("^x*").found_in("y"));
  CHECK(Pattern("^[^a]b").found_in("\u00e9b"));
  CHECK(Pattern("(?i)^\u212a").found_in("k"));
  CHECK_FALSE(Pattern("^rank").found_in("Rank 3"));
}

}  // namespace
}  // namespace gpudiag
