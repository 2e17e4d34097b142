#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "evidence/evidence.h"

namespace gpudiag {

/// How directly a line states a fact. A higher level wins, and on one level the newer line.
enum class Trust { kImplied, kInstalled, kLogged, kCurrent };

/// The fields of a `fact` event: `name` is such as `driver`, `kernel`, `cpu` or `torch`.
Fields fact_fields(std::string_view name, std::string_view value, Trust trust);
/// Makes `event` a `fact` event.
void make_fact(Event& event, std::string_view name, std::string_view value, Trust trust);

/// The best-known value of each fact, overall and by host. It points into the evidence.
class Facts {
 public:
  explicit Facts(const Evidence& evidence);

  /// The value on `host`; if that host states none, the value from an unnamed host. With no host, the best overall.
  std::string_view get(std::string_view name, std::string_view host = {}) const;
  /// The event that get() takes its value from, or null.
  const Event* source(std::string_view name, std::string_view host = {}) const;
  std::vector<std::string> names() const;

 private:
  struct Best {
    const Event* overall = nullptr;
    std::map<std::string, const Event*, std::less<>> by_host;
  };
  std::map<std::string, Best, std::less<>> best_;
};

/// `0000:01:00.0` from any of the forms that drivers and tools print; empty if `text` is no PCI address.
std::string normal_pci_address(std::string_view text);

}  // namespace gpudiag
