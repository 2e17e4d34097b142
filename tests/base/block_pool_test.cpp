#include "base/block_pool.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <vector>

namespace gpudiag {
namespace {

struct SmallPool {
  std::vector<std::max_align_t> room = std::vector<std::max_align_t>((2 << 20) / sizeof(std::max_align_t));
  BlockPool pool{std::as_writable_bytes(std::span(room))};
};

TEST_CASE_FIXTURE(SmallPool, "blocks are aligned and apart, also when they are used again") {
  std::vector<std::span<unsigned char>> blocks;
  for (std::size_t turn = 0; turn < 2000; ++turn) {
    const std::size_t bytes = turn * 37 % BlockPool::kMaxBlockBytes + 1;
    auto* const block = static_cast<unsigned char*>(pool.take(bytes));
    REQUIRE(pool.owns(block));
    CHECK(reinterpret_cast<std::uintptr_t>(block) % alignof(std::max_align_t) == 0);
    std::ranges::fill(blocks.emplace_back(block, bytes), static_cast<unsigned char>(bytes));
    if (turn % 2 == 0) continue;
    const auto older = blocks.begin() + std::ssize(blocks) / 2;
    pool.release(older->data());
    blocks.erase(older);
  }
  for (const auto block : blocks) {
    CHECK(std::ranges::count(block, static_cast<unsigned char>(block.size())) == std::ssize(block));
  }
}

TEST_CASE_FIXTURE(SmallPool, "a full pool gives nothing until a block of that size comes back") {
  void* last = nullptr;
  std::size_t taken = 0;
  for (void* block = nullptr; (block = pool.take(64)) != nullptr; ++taken) last = block;
  CHECK(taken * 64 == room.size() * sizeof(std::max_align_t));
  pool.release(last);
  CHECK(pool.take(65) == nullptr);
  CHECK(pool.take(64) == last);
}

TEST_CASE_FIXTURE(SmallPool, "large and foreign blocks are left to others") {
  CHECK(pool.take(BlockPool::kMaxBlockBytes + 1) == nullptr);
  CHECK_FALSE(pool.owns(nullptr));
  CHECK_FALSE(pool.owns(room.data() + room.size()));
  CHECK_FALSE(BlockPool().owns(nullptr));
}

}  // namespace
}  // namespace gpudiag
