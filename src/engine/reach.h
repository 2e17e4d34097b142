#pragma once

#include <array>
#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/rule.h"
#include "evidence/event.h"

namespace gpudiag {

/// Nothing known puts the two events in different processes, GPUs or whichever `scope` is.
bool share_scope(const Event& a, const Event& b, Scope scope);
/// The order in `reach` is that of `other` relative to `own`.
bool in_reach(const Event& own, const Event& other, const Reach& reach);
/// By the clock if both have one, else by line. False if neither tells.
bool happened_before(const Event& a, const Event& b);

/// Finds the events that may be in reach of another, without comparing all pairs of a large job.
class ScopeIndex {
 public:
  /// One search gives up after this many events.
  static constexpr std::size_t kMaxProbes = 4096;

  ScopeIndex(const std::vector<const Event*>& events, const Reach& reach);
  /// Calls `visit` with positions in `events` until it returns false.
  void search(const Event& near, const std::function<bool(std::size_t)>& visit) const;

 private:
  /// What sets the events of one place apart, such as their GPU. Names of different forms cannot be compared.
  struct Subject {
    std::string name;
    bool form = false;
  };

  /// When an event began and how long it repeated, kept here because a search reads thousands.
  struct Span {
    /// Equal for times that can be compared; 0 if there is none.
    std::size_t clock = 0;
    double start = 0;
    double duration = 0;
  };

  /// The positions of the events of one place, in rising order.
  class Shelf {
   public:
    void add(std::size_t position, const Subject& subject);
    /// Leaves out those about another subject. False if `visit` returned that.
    template <typename Visit>
    bool search(const Subject& subject, Visit visit) const;

   private:
    std::vector<std::size_t> all_;
    /// For each form: those with a name in it, and those with none.
    std::array<std::unordered_map<std::string, std::vector<std::size_t>>, 2> named_;
    std::array<std::vector<std::size_t>, 2> unnamed_;
  };

  /// Empty if the event could belong anywhere.
  std::vector<std::string> keys_of(const Event& event) const;
  Subject subject_of(const Event& event) const;
  Span span_of(const Event& event) const;

  Reach reach_;
  std::size_t size_;
  std::unordered_map<std::string, Shelf> by_key_;
  Shelf anywhere_;
  Shelf everything_;
  std::unordered_map<std::string, std::size_t> clocks_;
  /// By position; empty if time does not matter.
  std::vector<Span> spans_;
};

}  // namespace gpudiag
