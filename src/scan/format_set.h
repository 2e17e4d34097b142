#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace gpudiag {

/// Some of the line formats, by their indexes. Unlike std::bitset, it can list its members quickly.
class FormatSet {
 public:
  static constexpr std::size_t kCapacity = 128;

  FormatSet() = default;

  bool empty() const { return (words_[0] | words_[1]) == 0; }
  bool has(std::size_t format) const { return (words_[format / kWordBits] & bit(format)) != 0; }
  void add(std::size_t format) { words_[format / kWordBits] |= bit(format); }
  void remove(std::size_t format) { words_[format / kWordBits] &= ~bit(format); }

  /// Removes and returns the lowest. There must be one.
  std::size_t take_first() {
    const std::size_t word = words_[0] == 0 ? 1 : 0;
    const auto place = static_cast<std::size_t>(std::countr_zero(words_[word]));
    words_[word] &= words_[word] - 1;
    return word * kWordBits + place;
  }

  std::size_t count_below(std::size_t format) const {
    const int in_lower_word = format < kWordBits ? 0 : std::popcount(words_[0]);
    return static_cast<std::size_t>(in_lower_word + std::popcount(words_[format / kWordBits] & (bit(format) - 1)));
  }

  FormatSet operator|(FormatSet other) const { return {words_[0] | other.words_[0], words_[1] | other.words_[1]}; }
  FormatSet operator&(FormatSet other) const { return {words_[0] & other.words_[0], words_[1] & other.words_[1]}; }
  FormatSet operator~() const { return {~words_[0], ~words_[1]}; }

 private:
  static constexpr std::size_t kWordBits = 64;

  FormatSet(std::uint64_t low, std::uint64_t high) : words_{low, high} {}
  static std::uint64_t bit(std::size_t format) { return std::uint64_t{1} << format % kWordBits; }

  std::array<std::uint64_t, 2> words_{};
};

}  // namespace gpudiag
