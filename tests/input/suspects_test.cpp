#include "input/text/suspects.h"

#include <doctest/doctest.h>

#include <string>

namespace gpudiag::input {
namespace {

bool is_suspect_at(std::size_t place, const std::string& part) {
  return find_suspect(std::string(place, ' ') + part + std::string(600, ' ')) == place;
}

TEST_CASE("the quick tests for sound text miss nothing that the close one finds") {
  // The start of a text gets the close test alone.
  for (int byte = 0; byte < 256; ++byte) {
    for (const char* lead : {"", "&", "[", "[1", "[31"}) {
      const std::string part = std::string(lead) + static_cast<char>(byte);
      for (const std::size_t place : {256, 300, 511}) CHECK(is_suspect_at(place, part) == is_suspect_at(0, part));
    }
  }
  CHECK(is_suspect_at(300, "[31m"));
  CHECK_FALSE(is_suspect_at(300, "[  1.5]"));
}

}  // namespace
}  // namespace gpudiag::input
