#include "scan/parser.h"

#include "base/pattern.h"

namespace gpudiag {

Event Sink::start(std::string_view kind, const Match& match) const {
  Event event = start(kind);
  for (const auto& [name, value] : match.named()) event.fields.set(name, value);
  return event;
}

}  // namespace gpudiag
