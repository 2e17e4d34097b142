#pragma once

#include <array>
#include <cstdint>
#include <cstring>

// A vector extension of GCC and Clang, which becomes SSE2, AVX2 or NEON. A comparison sets the lanes where it holds.
// Vectors go by reference, because how wide ones are passed depends on the instruction set.
namespace gpudiag {

using NarrowLanes = signed char __attribute__((vector_size(16)));
using WideLanes = signed char __attribute__((vector_size(32)));

template <typename Lanes>
void load_lanes(Lanes& lanes, const char* bytes) {
  std::memcpy(&lanes, bytes, sizeof lanes);
}

template <typename Lanes>
bool any_lane(const Lanes& lanes) {
  std::array<std::uint64_t, sizeof(Lanes) / sizeof(std::uint64_t)> words{};
  std::memcpy(words.data(), &lanes, sizeof lanes);
  std::uint64_t bits = 0;
#pragma GCC unroll 4
  for (const std::uint64_t word : words) bits |= word;
  return bits != 0;
}

/// A bit for each lane that is set, from the lowest up.
inline unsigned lane_bits(const NarrowLanes& lanes) {
#ifdef __SSE2__
  using Bytes = char __attribute__((vector_size(sizeof lanes)));
  return static_cast<unsigned>(__builtin_ia32_pmovmskb128(reinterpret_cast<Bytes>(lanes)));
#else
  unsigned bits = 0;
  if (!any_lane(lanes)) return bits;
  for (unsigned lane = 0; lane < sizeof lanes; ++lane) bits |= (lanes[lane] != 0 ? 1U : 0U) << lane;
  return bits;
#endif
}

#ifdef __x86_64__
[[gnu::target("avx2"), gnu::flatten]] auto with_wide_lanes(auto work) { return work.template operator()<WideLanes>(); }
#endif

/// Calls `work`, a lambda whose template parameter is a kind of lanes, with the widest that this CPU has.
[[gnu::flatten]] auto with_widest_lanes(auto work) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return with_wide_lanes(work);
#endif
  return work.template operator()<NarrowLanes>();
}

}  // namespace gpudiag
