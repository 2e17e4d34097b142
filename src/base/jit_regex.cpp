#include "base/jit_regex.h"

#ifdef GPUDIAG_HAVE_PCRE2
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <atomic>
#include <bitset>
#include <cstring>
#include <mutex>
#include <span>

#include "base/strings.h"
#endif

namespace gpudiag {

#ifdef GPUDIAG_HAVE_PCRE2
namespace {

// Together these bound the work for one text, so a whole input still takes linear time.
constexpr std::size_t kMaxTextBytes = 1024;
constexpr std::uint32_t kMaxSteps = 4000;
constexpr std::uint32_t kMaxGroups = 32;
/// Making machine code costs about as much as this many searches without it, and most patterns see fewer.
constexpr std::uint32_t kInterpretedSearches = 8;
constexpr std::size_t kMaxInterpretedBytes = 256;

using Code = std::unique_ptr<pcre2_code, decltype(&pcre2_code_free)>;

constexpr std::uint64_t kEachByte = 0x0101010101010101U;

/// Has a high bit set if a byte is above ASCII or is a vertical tab, which only PCRE2 takes for a space.
std::uint64_t foreign_bits(std::uint64_t bytes) { return bytes | ((bytes ^ (kEachByte * '\v')) - kEachByte); }

bool means_the_same_to_both(std::string_view text) {
  std::uint64_t bits = 0;
  std::uint64_t word = 0;
  if (text.size() < sizeof word) {
    for (const char c : text) word = word << 8U | static_cast<unsigned char>(c);
  } else {
    for (std::size_t at = 0; at + sizeof word < text.size(); at += sizeof word) {
      std::memcpy(&word, text.data() + at, sizeof word);
      bits |= foreign_bits(word);
    }
    std::memcpy(&word, text.data() + text.size() - sizeof word, sizeof word);
  }
  return ((bits | foreign_bits(word)) & kEachByte << 7U) == 0;
}

/// What one thread needs for a search.
struct Scratch {
  std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> data{pcre2_match_data_create(kMaxGroups, nullptr),
                                                                           pcre2_match_data_free};
  std::unique_ptr<pcre2_match_context, decltype(&pcre2_match_context_free)> context{pcre2_match_context_create(nullptr),
                                                                                    pcre2_match_context_free};
  Scratch() {
    if (!data || !context) throw std::bad_alloc();
    pcre2_set_match_limit(context.get(), kMaxSteps);
  }
};

template <typename Value>
Value property(const Code& code, std::uint32_t which) {
  Value value{};
  pcre2_pattern_info(code.get(), which, &value);
  return value;
}

JitRegex::GroupNames names_of(const Code& code) {
  const auto size = property<std::uint32_t>(code, PCRE2_INFO_NAMEENTRYSIZE);
  const auto* entry = property<const char*>(code, PCRE2_INFO_NAMETABLE);
  JitRegex::GroupNames names(property<std::uint32_t>(code, PCRE2_INFO_NAMECOUNT));
  // An entry is a number of two bytes, high byte first, and then the name.
  for (auto& [number, name] : names) {
    number = static_cast<unsigned char>(entry[1]);
    name = entry + 2;
    entry += size;
  }
  std::sort(names.begin(), names.end());
  return names;
}

/// The ASCII characters with which a text that matches cannot start. Only an anchored pattern has any.
std::bitset<256> wrong_starts_of(const Code& code) {
  std::bitset<256> wrong;
  if ((property<std::uint32_t>(code, PCRE2_INFO_ALLOPTIONS) & PCRE2_ANCHORED) == 0) return wrong;
  const bool has_one_start = property<std::uint32_t>(code, PCRE2_INFO_FIRSTCODETYPE) == 1;
  const auto start = property<std::uint32_t>(code, PCRE2_INFO_FIRSTCODEUNIT);
  const auto* starts = property<const std::uint8_t*>(code, PCRE2_INFO_FIRSTBITMAP);
  // PCRE2 does not tell whether the one start may be of either case.
  constexpr unsigned kCaseBit = 0x20;
  for (unsigned c = ' '; c <= '~'; ++c) {
    wrong[c] = has_one_start ? start <= '~' && (c | kCaseBit) != (start | kCaseBit)
                             : starts != nullptr && (starts[c / 8] >> c % 8 & 1U) == 0;
  }
  return wrong;
}

class Pcre2Regex : public JitRegex {
 public:
  explicit Pcre2Regex(Code code)
      : code_(std::move(code)),
        group_count_(property<std::uint32_t>(code_, PCRE2_INFO_CAPTURECOUNT) + 1),
        names_(names_of(code_)),
        wrong_starts_(wrong_starts_of(code_)) {}

  Outcome search(std::string_view text, std::vector<std::string_view>* groups) const override {
    if (!text.empty() && wrong_starts_[static_cast<unsigned char>(text.front())]) return Outcome::kNotFound;
    if (gave_up_ || text.size() > kMaxTextBytes || !means_the_same_to_both(text)) return Outcome::kLeftToRe2;
    thread_local const Scratch scratch;
    const int found = run(text, scratch);
    if (found == PCRE2_ERROR_NOMATCH) return Outcome::kNotFound;
    if (found <= 0) {
      gave_up_ = true;
      return Outcome::kLeftToRe2;
    }
    if (groups == nullptr) return Outcome::kFound;
    const std::span offsets(pcre2_get_ovector_pointer(scratch.data.get()), 2 * static_cast<std::size_t>(found));
    groups->resize(group_count_);
    for (std::size_t i = 0; i < offsets.size(); i += 2) {
      if (offsets[i] != PCRE2_UNSET) (*groups)[i / 2] = text.substr(offsets[i], offsets[i + 1] - offsets[i]);
    }
    return Outcome::kFound;
  }

  const GroupNames& names() const override { return names_; }

 private:
  int run(std::string_view text, const Scratch& scratch) const {
    // An empty view may have no address.
    const auto* bytes = reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data());
    const auto match = [&](auto function, const pcre2_code* code) {
      return function(code, bytes, text.size(), 0, PCRE2_NO_UTF_CHECK, scratch.data.get(), scratch.context.get());
    };
    if (!has_machine_code_.load(std::memory_order_acquire)) {
      if (text.size() <= kMaxInterpretedBytes && searches_++ < kInterpretedSearches) {
        if (const int found = match(pcre2_match, code_.get()); found >= PCRE2_ERROR_NOMATCH) return found;
      }
      if (!make_machine_code()) return PCRE2_ERROR_JIT_BADOPTION;
    }
    return match(pcre2_jit_match, machine_code_.get());
  }

  /// Works on a copy, since other threads may be searching with `code_`.
  bool make_machine_code() const {
    const std::lock_guard lock(mutex_);
    if (!machine_code_) {
      machine_code_.reset(pcre2_code_copy(code_.get()));
      has_machine_code_ = machine_code_ && pcre2_jit_compile(machine_code_.get(), PCRE2_JIT_COMPLETE) == 0;
    }
    return has_machine_code_;
  }

  Code code_;
  mutable std::atomic<std::uint32_t> searches_ = 0;
  mutable std::mutex mutex_;
  mutable Code machine_code_{nullptr, pcre2_code_free};
  mutable std::atomic<bool> has_machine_code_ = false;
  std::size_t group_count_;
  GroupNames names_;
  std::bitset<256> wrong_starts_;
  /// Text that made it backtrack too much once will do so again.
  mutable std::atomic<bool> gave_up_ = false;
};

}  // namespace
#endif

std::unique_ptr<JitRegex> JitRegex::compile([[maybe_unused]] const std::string& expression) {
#ifdef GPUDIAG_HAVE_PCRE2
  // In RE2 `{,3}` is plain text, and `\v` one character.
  if (contains(expression, "{,") || contains(expression, "\\v")) return nullptr;
  // These make `^` and `$` mean what they do in RE2.
  const std::uint32_t options =
      PCRE2_ALT_CIRCUMFLEX | PCRE2_DOLLAR_ENDONLY | (means_the_same_to_both(expression) ? 0 : PCRE2_UTF);
  int error = 0;
  PCRE2_SIZE offset = 0;
  Code code(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(expression.data()), expression.size(), options, &error, &offset,
                          nullptr),
            pcre2_code_free);
  if (code && property<std::uint32_t>(code, PCRE2_INFO_CAPTURECOUNT) < kMaxGroups) {
    return std::make_unique<Pcre2Regex>(std::move(code));
  }
#endif
  return nullptr;
}

}  // namespace gpudiag
