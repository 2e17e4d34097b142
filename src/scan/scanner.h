#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "evidence/evidence.h"
#include "input/input.h"
#include "scan/format_set.h"
#include "scan/line_pattern.h"
#include "scan/parser.h"
#include "scan/triggers.h"

namespace gpudiag {

/// The parsers and line patterns with their triggers, ready to turn text into events. Thread-safe.
class Scanner {
 public:
  /// `packed_triggers` comes from pack_triggers(); if it does not fit, the triggers are compiled anew.
  explicit Scanner(Formats formats, std::vector<LinePattern> patterns = {}, std::string_view packed_triggers = {});

  /// `host` is that of the lines that name none.
  Evidence scan(const std::string& name, TextSource& text, const std::string& host = {}) const;
  /// For text that is already clean.
  Evidence scan(const std::string& name, std::string_view text, const std::string& host = {}) const;

  const Formats& formats() const { return formats_; }
  std::string pack_triggers() const;
  const std::vector<std::string>& trigger_strings() const { return trigger_strings_; }

 private:
  class Pass;
  /// Who asked for one trigger string.
  struct Listeners {
    FormatSet formats;
    std::vector<std::size_t> patterns;
  };

  void gather_triggers();

  Formats formats_;
  std::vector<LinePattern> patterns_;
  std::vector<std::string> trigger_strings_;
  /// One for each string.
  std::vector<Listeners> listeners_;
  std::unique_ptr<TriggerSet> triggers_;
  std::unique_ptr<TriggerSet> stale_marks_;
};

}  // namespace gpudiag
