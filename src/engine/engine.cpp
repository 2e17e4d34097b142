#include "engine/engine.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/calendar.h"
#include "engine/describing.h"
#include "engine/explaining.h"
#include "engine/matching.h"
#include "engine/reach.h"
#include "engine/syntax.h"

namespace gpudiag {
namespace {

template <typename Test>
std::vector<Group> groups_where(const std::vector<Finding>& findings, Test test) {
  std::vector<const Finding*> chosen;
  for (const Finding& finding : findings) {
    if (!finding.ignored && !finding.replaced && test(finding)) chosen.push_back(&finding);
  }
  return group_by_rule(chosen);
}

bool is_hint(const Finding& finding) {
  return !finding.expired && std::any_of(finding.claims.begin(), finding.claims.end(),
                                         [](const Claim* claim) { return claim->strength < Strength::kPossible; });
}

std::vector<Incident> ranked_incidents(const std::vector<Finding>& findings, const RuleSet& rules,
                                       const Evidence& evidence, Values& values) {
  const std::vector<Group> hints = groups_where(findings, is_hint);
  std::vector<std::pair<double, Incident>> ranked;
  for (const Cluster& cluster : cluster_findings(findings)) {
    std::vector<WeighedCause> causes = weigh_causes(cluster, hints);
    if (causes.empty()) continue;
    const double rank = incident_rank(causes);
    allow_for_cut_lines(causes.front(), evidence.inputs);
    Incident incident = describe_incident(cluster, causes, rules, values);
    // Among equals the first failure leads. Not every two events can be ordered, so this is no std::sort.
    const auto place = std::find_if(ranked.begin(), ranked.end(), [&](const auto& other) {
      return rank != other.first ? rank > other.first
                                 : happened_before(*incident.what.events.front(), *other.second.what.events.front());
    });
    ranked.emplace(place, rank, std::move(incident));
  }
  std::vector<Incident> incidents;
  incidents.reserve(ranked.size());
  for (auto& entry : ranked) incidents.push_back(std::move(entry.second));
  return incidents;
}

Observation describe_past(const Group& group, Values& values) {
  const Finding& finding = *group.front();
  Observation note = describe_group(group, values);
  note.title.pattern = "In the past: " + note.title.pattern;
  const bool has_age = finding.age.value_or(0) >= 1;
  note.explanation = {fmt::format("This was {}{}, so it says nothing about the present state.",
                                  finding.event->origin.earlier_boot ? "in an earlier boot" : "long ago",
                                  has_age ? ", " + format_duration(*finding.age) + " before the log ends" : "")};
  return note;
}

std::vector<Observation> notes_of(const std::vector<Finding>& findings, Values& values) {
  std::vector<Observation> notes;
  for (const Group& group : groups_where(findings, [](const Finding& f) { return f.expired && f.lead != nullptr; })) {
    notes.push_back(describe_past(group, values));
  }
  const auto is_note = [](const Finding& f) { return f.rule->harmless && f.explained_by == nullptr && !f.expired; };
  for (const Group& group : groups_where(findings, is_note)) notes.push_back(describe_group(group, values));
  return notes;
}

std::string outcome_of(const Finding& finding) {
  std::string outcome = finding.rule->harmless ? "harmless" : "";
  for (const Claim* claim : finding.claims) {
    outcome += fmt::format("{}{} {}", outcome.empty() ? "" : ", ", strength_name(claim->strength), claim->cause);
  }
  if (finding.expired) return outcome + "; expired";
  if (finding.explained_by == nullptr) return outcome + (finding.ignored ? "; left out" : "");
  return outcome + (finding.replaced ? "; replaced by " : "; explained by ") + finding.explained_by->rule->id;
}

}  // namespace

Verdict diagnose(const RuleSet& rules, const Evidence& evidence, const EngineOptions& options,
                 std::vector<TraceLine>* trace) {
  Values values(evidence, options.symptom);
  std::vector<Finding> findings = match_rules(rules, evidence, values);
  for (Finding& finding : findings) finding.ignored = is_selected(finding, options.ignored_rules);
  link_explanations(findings);
  if (trace != nullptr) {
    for (const Finding& finding : findings)
      trace->push_back({finding.rule->id, finding.event->where, outcome_of(finding)});
  }
  return {ranked_incidents(findings, rules, evidence, values), notes_of(findings, values)};
}

}  // namespace gpudiag
