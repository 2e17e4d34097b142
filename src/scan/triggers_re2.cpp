#include <re2/set.h>

#include <stdexcept>

#include "scan/triggers.h"

namespace gpudiag {
namespace {

constexpr std::int64_t kMaxAutomatonBytes = 48 << 20;

RE2::Options literal_options() {
  RE2::Options options;
  options.set_literal(true);
  options.set_encoding(RE2::Options::EncodingLatin1);
  options.set_max_mem(kMaxAutomatonBytes);
  return options;
}

class Re2TriggerSet : public TriggerSet {
 public:
  explicit Re2TriggerSet(const std::vector<std::string>& strings) : set_(literal_options(), RE2::UNANCHORED) {
    for (const std::string& text : strings) set_.Add(text, nullptr);
    if (!set_.Compile()) throw std::runtime_error("the rules have too many trigger strings");
  }

  void scan(std::string_view lines, std::vector<TriggerHit>& hits) const override {
    hits.clear();
    std::vector<int> found;
    for (std::size_t start = 0; start < lines.size();) {
      const std::size_t end = std::min(lines.find('\n', start), lines.size() - 1) + 1;
      if (set_.Match({lines.data() + start, end - start}, &found)) {
        for (const int trigger : found) hits.push_back({start, static_cast<std::size_t>(trigger)});
      }
      start = end;
    }
  }

 private:
  RE2::Set set_;
};

}  // namespace

std::unique_ptr<TriggerSet> make_re2_trigger_set(const std::vector<std::string>& strings) {
  return std::make_unique<Re2TriggerSet>(strings);
}

}  // namespace gpudiag
