#include "cli/small_blocks.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <new>

#include "base/block_pool.h"
#include "base/memory_caps.h"

// Sanitizers bring their own operators.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define GPUDIAG_SANITIZED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define GPUDIAG_SANITIZED
#endif
#endif

namespace gpudiag {
namespace {

constinit BlockPool pool;
constinit thread_local bool uses_pool = false;

}  // namespace

void pool_small_blocks() {
  constexpr std::size_t kHugePageBytes = 2 << 20;
  constexpr std::size_t kRoomBytes = BlockPool::kMaxRoomBytes;
  if (has_little_memory()) return;
  std::size_t mapped = kRoomBytes + kHugePageBytes;
  void* room = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (room == MAP_FAILED) return;
  std::align(kHugePageBytes, kRoomBytes, room, mapped);
  madvise(room, kRoomBytes, MADV_HUGEPAGE);
  pool = BlockPool({static_cast<std::byte*>(room), kRoomBytes});
  uses_pool = true;
}

}  // namespace gpudiag

#ifndef GPUDIAG_SANITIZED

// The standard library's other forms of new and delete call these.
void* operator new(std::size_t bytes) {
  void* block = gpudiag::uses_pool ? gpudiag::pool.take(bytes) : nullptr;
  if (block == nullptr) block = std::malloc(std::max<std::size_t>(bytes, 1));
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

/// A pooled block that another thread releases is not used again, which can waste no more than the pool.
void operator delete(void* block) noexcept {
  if (!gpudiag::pool.owns(block)) return std::free(block);
  if (gpudiag::uses_pool) gpudiag::pool.release(block);
}

void operator delete(void* block, std::size_t /*bytes*/) noexcept { operator delete(block); }

#endif
