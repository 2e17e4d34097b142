// Properties over all of samples/. They share a file because RapidCheck is slow to compile.

#include <doctest/doctest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "base/strings.h"
#include "fuzz/in_process.h"
#include "report/redact/redactor.h"
#include "scan/event_file.h"

namespace gpudiag::testing {
namespace {

/// Quick and repeatable, unless RC_PARAMS asks for something else.
template <typename Property>
void check_property(Property property) {
  setenv("RC_PARAMS", "seed=1 max_success=50", /*replace=*/0);
  CHECK(rc::check(property));
}

/// A number below `limit`, from the whole range even in the first runs.
std::size_t any_below(std::size_t limit) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, limit));
}

const std::string& any_sample() {
  static const std::vector<std::string> samples = contents_below(SAMPLES_FOLDER);
  return samples.at(any_below(samples.size()));
}

const std::string& any_text_sample() {
  for (;;) {
    const std::string& sample = any_sample();
    if (sample.ends_with('\n') && sample.find('\0') == std::string::npos) return sample;
  }
}

std::string json_report(Evidence evidence) { return report_on(std::move(evidence), {.format = ReportFormat::kJson}); }

/// Each block overwrites the last, so that a view which is kept too long shows.
class Blocks : public TextSource {
 public:
  Blocks(std::string_view text, std::size_t scale_bits) : text_(text), scale_bits_(scale_bits) {}

  std::string_view next_block() override {
    const std::size_t least_bytes = any_below(std::size_t{1} << (scale_bits_ - any_below(3)));
    block_ = text_.substr(0, std::min(text_.find('\n', least_bytes), text_.size()) + 1);
    text_.remove_prefix(block_.size());
    return block_;
  }

 private:
  std::string_view text_;
  std::size_t scale_bits_;
  std::string block_;
};

TEST_CASE("any cut of a sample is read to its end, and only its own lines are quoted") {
  const TemporaryFolder folder;
  check_property([&] {
    const std::string& sample = any_sample();
    const std::size_t start = any_below(2) * any_below(sample.size());
    const std::string cut = sample.substr(start, any_below(sample.size() - start + 1));
    const Evidence evidence = read_paths({folder.write("cut", cut)});
    RC_ASSERT(evidence.inputs.size() == 1U);
    const InputRecord& input = evidence.inputs.front();
    RC_ASSERT(input.readable || !input.problems.empty());
    RC_ASSERT(!contains(join(input.problems, "\n"), "was read only up to line"));
    for (const Event& event : evidence.events) RC_ASSERT(std::max(event.where.line, event.last_line) <= input.lines);
    RC_ASSERT(contains(json_report(evidence), "\"diagnoses\""));
  });
}

TEST_CASE("where blocks end does not change the events") {
  check_property([] {
    // The scanner skips lines only well away from the ends of an input, and treats large blocks otherwise than small.
    constexpr std::size_t kMostIdleLines = 2000;
    std::string text;
    for (int part = 0; part < 12; ++part) {
      for (std::size_t lines = any_below(kMostIdleLines); lines > 0; --lines) text += "[rank1]: nothing to see\n";
      text += any_text_sample();
    }
    Blocks blocks(text, any_below(2) == 0 ? 10 : 18);
    RC_ASSERT(write_event_file(scanner().scan("log", blocks), "") == write_event_file(scanner().scan("log", text), ""));
  });
}

TEST_CASE("the order of files and the number of jobs do not change the report") {
  check_property([] {
    const TemporaryFolder folder;
    std::vector<std::string> paths(2 + any_below(5));
    for (std::size_t i = 0; i < paths.size(); ++i) paths[i] = folder.write(std::to_string(i), any_sample());
    const std::string in_order = json_report(read_paths(paths));
    for (std::string& path : paths) std::swap(path, paths[any_below(paths.size())]);
    RC_ASSERT(json_report(read_paths(paths, 1 + any_below(4))) == in_order);
  });
}

std::string redacted(const std::string& line) {
  return report::Redactor(Evidence{.writers = {{.last = {.text = line}}}}).redact(line);
}

TEST_CASE("redacting twice changes nothing more") {
  static constexpr std::array kDetails = {"/home/mirabel/run.py",
                                          "/scratch/osric/x",
                                          R"(C:\Users\Osric Vane\env)",
                                          "osric@bluefin:~$",
                                          "Mar  3 09:14:02 redfin kernel:",
                                          "SLURM_NODELIST=bluefin[01-04]",
                                          "bluefin03:41:48 [0] NCCL INFO",
                                          "redfin.physics.example.edu",
                                          "peer 10.12.0.5<0>",
                                          "fe80::a6bb:6dff:fe51:9c02",
                                          "a4:bb:6d:51:9c:02",
                                          "Serial Number: 1324021059871",
                                          "GPU-3f9c1d2e-77aa-4b0c-9d13-5e6f7a8b9c0d",
                                          "mirabel@example.org",
                                          "--password opensesame",
                                          "https://osric:opensesame@git.example.org/x",
                                          "for file a.py, line 9, in load (name='Osric')"};
  check_property([] {
    const std::vector<std::string_view> lines = split(any_text_sample(), '\n');
    std::string line(lines.at(any_below(lines.size())));
    for (std::size_t count = any_below(5); count > 0; --count) {
      line.append(" ").append(kDetails.at(any_below(kDetails.size())));
    }
    const std::string once = redacted(line);
    RC_ASSERT(redacted(once) == once);
  });
}

}  // namespace
}  // namespace gpudiag::testing
