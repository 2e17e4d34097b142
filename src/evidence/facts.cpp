#include "evidence/facts.h"

#include <fmt/core.h>

#include <algorithm>
#include <compare>

#include "base/strings.h"

namespace gpudiag {
namespace {

void keep_better(const Event*& best, const Event& other) {
  if (best != nullptr) {
    const auto standing = [](const Event& event) {
      return std::pair(event.fields.get_int("trust").value_or(0), !event.origin.earlier_boot);
    };
    const auto order = standing(other) <=> standing(*best);
    if (std::is_lt(order)) return;
    if (std::is_eq(order) && seconds_between(best->origin, other.origin).value_or(0) < 0) return;
  }
  best = &other;
}

bool is_normal_pci_address(std::string_view text) {
  constexpr std::string_view kShape = "xxxx:xx:xx.7";
  return std::equal(kShape.begin(), kShape.end(), text.begin(), text.end(), [](char wanted, char c) {
    if (wanted == 'x') return is_digit(c) || (c >= 'a' && c <= 'f');
    return wanted == '7' ? c >= '0' && c <= '7' : c == wanted;
  });
}

}  // namespace

Fields fact_fields(std::string_view name, std::string_view value, Trust trust) {
  Fields fields;
  fields.set("name", name).set("value", trim(value)).set_int("trust", static_cast<int>(trust));
  return fields;
}

void make_fact(Event& event, std::string_view name, std::string_view value, Trust trust) {
  event.kind = "fact";
  event.fields = fact_fields(name, value, trust);
}

Facts::Facts(const Evidence& evidence) {
  for (const Event* event : evidence.of_kind("fact")) {
    if (!event->fields.has("value")) continue;
    Best& best = best_[std::string(event->fields.get("name"))];
    keep_better(best.overall, *event);
    keep_better(best.by_host[event->origin.host], *event);
  }
}

const Event* Facts::source(std::string_view name, std::string_view host) const {
  const auto best = best_.find(name);
  if (best == best_.end()) return nullptr;
  if (host.empty()) return best->second.overall;
  const Event* found = nullptr;
  for (const std::string_view candidate : {std::string_view(), host}) {
    const auto entry = best->second.by_host.find(candidate);
    if (entry != best->second.by_host.end()) keep_better(found, *entry->second);
  }
  return found;
}

std::string_view Facts::get(std::string_view name, std::string_view host) const {
  const Event* event = source(name, host);
  return event != nullptr ? event->fields.get("value") : std::string_view();
}

std::vector<std::string> Facts::names() const {
  std::vector<std::string> names;
  names.reserve(best_.size());
  for (const auto& entry : best_) names.push_back(entry.first);
  return names;
}

std::string normal_pci_address(std::string_view text) {
  if (is_normal_pci_address(text)) return std::string(text);
  const auto function = contains(text, ".") ? parse_hex(after(text, ".")) : std::optional<std::uint64_t>(0);
  const auto parts = split(before(text, "."), ':');
  if (parts.size() != 2 && parts.size() != 3) return {};
  const auto domain = parts.size() == 3 ? parse_hex(parts[0]) : std::optional<std::uint64_t>(0);
  const auto bus = parse_hex(parts[parts.size() - 2]);
  const auto device = parse_hex(parts.back());
  if (!domain || !bus || !device || !function || *bus > 0xff || *device > 0xff || *function > 7) return {};
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", *domain, *bus, *device, *function);
}

}  // namespace gpudiag
