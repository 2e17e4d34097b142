#include "engine/explaining.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "base/calendar.h"
#include "engine/matching.h"
#include "engine/reach.h"

namespace gpudiag {
namespace {

/// Longer than any difference of time zones.
constexpr double kMaxUnstatedGapSeconds = 2 * kSecondsPerDay;

/// The findings of one rule.
using Run = std::span<Finding>;

std::vector<Run> runs_of(std::vector<Finding>& findings) {
  std::vector<Run> runs;
  for (auto start = findings.begin(); start != findings.end();) {
    const auto end = std::find_if(start, findings.end(), [&](const Finding& f) { return f.rule != start->rule; });
    runs.emplace_back(start, end);
    start = end;
  }
  return runs;
}

/// Findings to search by place, strongest first.
class Explainers {
 public:
  Explainers(std::vector<const Finding*> findings, const Reach& reach)
      : findings_(std::move(findings)), index_(sort(), reach) {}

  template <typename Fits>
  const Finding* find(const Finding& symptom, Fits fits) const {
    const Finding* found = nullptr;
    index_.search(*symptom.event, [&](std::size_t position) {
      const Finding& candidate = *findings_[position];
      if (fits(candidate) && &candidate.root() != &symptom) found = &candidate;
      return found == nullptr;
    });
    return found;
  }

 private:
  std::vector<const Event*> sort() {
    const auto strength = [](const Finding* f) { return f->lead != nullptr ? f->lead->strength : Strength::kRulesOut; };
    std::stable_sort(findings_.begin(), findings_.end(), [&](auto* a, auto* b) { return strength(a) > strength(b); });
    std::vector<const Event*> events;
    events.reserve(findings_.size());
    for (const Finding* finding : findings_) events.push_back(finding->event);
    return events;
  }

  std::vector<const Finding*> findings_;
  ScopeIndex index_;
};

void replace_fallbacks(std::vector<Finding>& findings) {
  std::vector<const Finding*> better;
  for (const Finding& finding : findings) {
    if (!finding.rule->fallback && (finding.lead != nullptr || finding.rule->harmless)) better.push_back(&finding);
  }
  const Explainers explainers(std::move(better), {.scope = Scope::kLine});
  for (Finding& finding : findings) {
    if (!finding.rule->fallback) continue;
    const Finding* replacement =
        explainers.find(finding, [&](const Finding& f) { return share_scope(*f.event, *finding.event, Scope::kLine); });
    if (replacement == nullptr) continue;
    finding.replaced = true;
    // A replaced fallback still passes its symptoms on, unless its lines turned out to be no fault.
    if (replacement->lead != nullptr && replacement->is_live()) {
      finding.explained_by = replacement;
    } else {
      finding.ignored = true;
    }
  }
}

/// Unless a rule states a window, a cause and its symptom are of one boot or at least of the same days.
bool belong_together(const Event& a, const Event& b, const Reach& reach) {
  if (reach.seconds > 0) return true;
  if (!a.origin.boot.empty() && !b.origin.boot.empty() && share_scope(a, b, Scope::kHost))
    return a.origin.boot == b.origin.boot;
  // One job's log can mix the clocks of its programs and of its container.
  if (a.where.input == b.where.input && a.origin.boot.empty() && b.origin.boot.empty()) return true;
  return std::abs(seconds_between(a.origin, b.origin).value_or(0)) <= kMaxUnstatedGapSeconds;
}

bool can_explain(const Finding& finding) {
  return finding.is_live() && (finding.lead != nullptr || finding.rule->harmless);
}

bool needs_explanation(const Finding& finding) { return finding.explained_by == nullptr && can_explain(finding); }

bool may_select_run(const Link& link, const Run& run) {
  return std::any_of(link.selectors.begin(), link.selectors.end(),
                     [&](const std::string& s) { return may_select(s, *run.front().rule); });
}

/// A finding that is only possible explains nothing that does not name its rule or tag.
bool is_named_explanation(const Finding& finding, const Link& link) {
  const auto by_name = [&](const std::string& selector) { return selects_by_name(selector, *finding.rule); };
  if (std::any_of(link.selectors.begin(), link.selectors.end(), by_name)) return true;
  return is_selected(finding, link.selectors) && finding.lead->strength >= Strength::kLikely;
}

void apply_explained_by(const Link& link, Run symptoms, const std::vector<Run>& runs) {
  std::vector<const Finding*> causes;
  for (const Run& run : runs) {
    if (!may_select_run(link, run)) continue;
    for (const Finding& finding : run) {
      const bool same_rule = run.data() == symptoms.data();
      if (can_explain(finding) && is_named_explanation(finding, link) &&
          (!same_rule || link.reach.order != Order::kAny)) {
        causes.push_back(&finding);
      }
    }
  }
  if (causes.empty()) return;
  const Explainers explainers(std::move(causes), link.reach);
  for (Finding& symptom : symptoms) {
    if (!needs_explanation(symptom)) continue;
    symptom.explained_by = explainers.find(symptom, [&](const Finding& cause) {
      return in_reach(*symptom.event, *cause.event, link.reach) &&
             belong_together(*symptom.event, *cause.event, link.reach);
    });
  }
}

void apply_explains(const Link& link, Run own, const std::vector<Run>& runs) {
  std::vector<const Finding*> causes;
  for (const Finding& finding : own) {
    if (can_explain(finding)) causes.push_back(&finding);
  }
  const Explainers explainers(std::move(causes), link.reach);
  for (const Run& run : runs) {
    if (run.data() == own.data() || !may_select_run(link, run)) continue;
    for (Finding& symptom : run) {
      if (!needs_explanation(symptom) || !is_selected(symptom, link.selectors)) continue;
      symptom.explained_by = explainers.find(symptom, [&](const Finding& cause) {
        return in_reach(*cause.event, *symptom.event, link.reach) &&
               belong_together(*symptom.event, *cause.event, link.reach);
      });
    }
  }
}

}  // namespace

void link_explanations(std::vector<Finding>& findings) {
  replace_fallbacks(findings);
  const std::vector<Run> runs = runs_of(findings);
  // A symptom's own list goes first, because it is in order of preference.
  for (const Run& run : runs) {
    for (const Link& link : run.front().rule->explained_by) apply_explained_by(link, run, runs);
  }
  for (const Run& run : runs) {
    for (const Link& link : run.front().rule->explains) apply_explains(link, run, runs);
  }
}

}  // namespace gpudiag
