#include "cli/heap.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

namespace gpudiag {

void prefer_huge_pages() {
#ifdef __GLIBC__
  constexpr std::uintptr_t kHugePageBytes = 2 << 20;
  constexpr int kHeapBytes = 48 << 20;
  constexpr int kUsualPadBytes = 128 << 10;
  // No other thread runs yet.
  // NOLINTBEGIN(concurrency-mt-unsafe)
  mallopt(M_MMAP_THRESHOLD, 10 * kHugePageBytes);
  mallopt(M_TRIM_THRESHOLD, 2 * kHeapBytes);
  // One block that is never touched makes the heap grow, and fills it up to where the first huge page can start.
  char* const end = static_cast<char*>(sbrk(0));
  const std::uintptr_t gap = kHugePageBytes - reinterpret_cast<std::uintptr_t>(end) % kHugePageBytes;
  mallopt(M_TOP_PAD, kHeapBytes);
  [[maybe_unused]] static void* const volatile filler = std::malloc(gap + kUsualPadBytes);
  mallopt(M_TOP_PAD, kUsualPadBytes);
  // NOLINTEND(concurrency-mt-unsafe)
  if (char* const grown = static_cast<char*>(sbrk(0)); grown > end + gap) {
    madvise(end + gap, static_cast<std::size_t>(grown - end) - gap, MADV_HUGEPAGE);
  }
#endif
}

}  // namespace gpudiag
