#pragma once

#include <string_view>
#include <vector>

#include "engine/grouping.h"
#include "engine/verdict.h"
#include "evidence/evidence.h"

namespace gpudiag {

/// What one group of findings says about one cause.
struct Vote {
  const Group* group = nullptr;
  const Claim* claim = nullptr;
};

struct WeighedCause {
  std::string_view cause;
  double score = 0;
  Confidence confidence = Confidence::kPossible;
  /// The votes for it, strongest first. The first names it as a candidate.
  std::vector<Vote> votes;
};

/// The candidate causes of a cluster, best first. `hints` are all groups that support or speak against a cause.
std::vector<WeighedCause> weigh_causes(const Cluster& cluster, const std::vector<Group>& hints);

/// The lost end of a line may have named a deeper cause, so nothing that rests on an input with cut lines is certain.
void allow_for_cut_lines(WeighedCause& cause, const std::vector<InputRecord>& inputs);

/// Orders incidents: larger comes first.
double incident_rank(const std::vector<WeighedCause>& causes);

}  // namespace gpudiag
