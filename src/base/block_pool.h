#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace gpudiag {

/// Hands out small blocks of a fixed room. They have no header and are never merged, so a release touches nothing but
/// the block itself. Only owns() is thread-safe.
class BlockPool {
 public:
  static constexpr std::size_t kMaxBlockBytes = 1024;
  static constexpr std::size_t kMaxRoomBytes = 32 << 20;

  constexpr BlockPool() = default;
  /// `room` must be aligned for any type, and no larger than kMaxRoomBytes.
  explicit BlockPool(std::span<std::byte> room) : room_(room) {}

  bool owns(const void* block) const { return offset_of(block) < room_.size(); }

  /// Null if that is too much, or the room is used up.
  void* take(std::size_t bytes) {
    if (bytes == 0 || bytes > kMaxBlockBytes) return nullptr;
    const std::size_t size_index = (bytes - 1) / kStepBytes;
    Supply& supply = supplies_[size_index];
    if (void* const block = supply.released) {
      std::memcpy(&supply.released, block, sizeof supply.released);
      return block;
    }
    const std::size_t block_bytes = (size_index + 1) * kStepBytes;
    if (supply.fresh.size() < block_bytes && !add_slab(size_index)) return nullptr;
    void* const block = supply.fresh.data();
    supply.fresh = supply.fresh.subspan(block_bytes);
    return block;
  }

  void release(void* block) {
    Supply& supply = supplies_[size_index_of_slab_[offset_of(block) / kSlabBytes]];
    std::memcpy(block, &supply.released, sizeof supply.released);
    supply.released = block;
  }

 private:
  static constexpr std::size_t kStepBytes = alignof(std::max_align_t);
  /// A slab holds blocks of one size.
  static constexpr std::size_t kSlabBytes = 16 << 10;

  struct Supply {
    /// Each released block starts with the address of the next.
    void* released = nullptr;
    std::span<std::byte> fresh;
  };

  std::uintptr_t offset_of(const void* block) const {
    return reinterpret_cast<std::uintptr_t>(block) - reinterpret_cast<std::uintptr_t>(room_.data());
  }

  bool add_slab(std::size_t size_index) {
    if ((slabs_ + 1) * kSlabBytes > room_.size()) return false;
    supplies_[size_index].fresh = room_.subspan(slabs_ * kSlabBytes, kSlabBytes);
    size_index_of_slab_[slabs_++] = static_cast<std::uint8_t>(size_index);
    return true;
  }

  std::span<std::byte> room_;
  std::size_t slabs_ = 0;
  std::array<Supply, kMaxBlockBytes / kStepBytes> supplies_{};
  std::array<std::uint8_t, kMaxRoomBytes / kSlabBytes> size_index_of_slab_{};
};

}  // namespace gpudiag
