#include "scan/triggers.h"

#include <doctest/doctest.h>

#include <set>

namespace gpudiag {
namespace {

std::set<std::size_t> found_by(const TriggerSet& set, std::string_view lines) {
  std::vector<TriggerHit> hits;
  set.scan(lines, hits);
  std::set<std::size_t> triggers;
  for (const TriggerHit& hit : hits) triggers.insert(hit.trigger);
  return triggers;
}

TEST_CASE("a trigger is found only whole, though a part of it is searched") {
  const std::vector<std::string> strings{"NVRM-XID! that has failed", "NVRM-XID! that has passed", "%|"};
  for (const auto& set : {make_trigger_set(strings, {}), make_re2_trigger_set(strings)}) {
    CHECK(found_by(*set, "a NVRM-XID! that has passed\n") == std::set<std::size_t>{1});
    CHECK(found_by(*set, "NVRM-XID! that has\nfailed %|\n") == std::set<std::size_t>{2});
    CHECK(found_by(*set, "NVRM-XID!\n").empty());
  }
}

TEST_CASE("a few strings are found at every place, and their look-alikes are not") {
  // More than eight, so that some share a group. `rsqcz` has the low bits of `2313:`.
  const std::vector<std::string> strings{"0 fault",  "1 fault",   "ERROR:",  " error:", "(EE) ",
                                         "__init__", "make: ***", "gpudiag", "2313:",   "DKMS make"};
  const auto set = make_trigger_set(strings, {});
  for (std::size_t place = 0; place < 140; ++place) {
    for (std::size_t i = 0; i < strings.size(); ++i) {
      const std::string above = std::string(place, '\xe9') + "\n";
      CHECK(found_by(*set, above + strings[i] + "\n") == std::set<std::size_t>{i});
      CHECK(found_by(*set, above + strings[i].substr(1) + " rsqcz\n").empty());
    }
  }
}

TEST_CASE("a few strings are also found if one is short or not ASCII") {
  for (const std::string text : {"%|", "\u201d, line "}) {
    CHECK(found_by(*make_trigger_set({"Traceback", text}, {}), "a" + text + "\n") == std::set<std::size_t>{1});
  }
}

}  // namespace
}  // namespace gpudiag
