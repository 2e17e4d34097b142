#include "input/bytes/gzip.h"

#include <utility>
#include <vector>

#include "base/inflater.h"

namespace gpudiag::input {
namespace {

/// Each call of ISA-L copies its window, so a long text is unpacked in larger steps.
constexpr std::size_t kLongStepBytes = 8 * kChunkBytes;
constexpr std::uint64_t kLongTextBytes = 8 * kLongStepBytes;
constexpr std::size_t kFixedHeaderBytes = 10;
constexpr unsigned kHasHeaderCrc = 0x02;
constexpr unsigned kHasExtra = 0x04;
constexpr unsigned kHasName = 0x08;
constexpr unsigned kHasComment = 0x10;

unsigned byte_at(std::string_view bytes, std::size_t index) {
  return index < bytes.size() ? static_cast<unsigned char>(bytes[index]) : 0;
}

/// RFC 1952, section 2.3. False if the input ends within the header.
bool skip_header(Stream& packed) {
  const unsigned flags = byte_at(packed.peek(kFixedHeaderBytes), kGzipMagic.size());
  if (!packed.skip(kFixedHeaderBytes)) return false;
  if ((flags & kHasExtra) != 0) {
    const std::string_view length = packed.peek(2);
    if (!packed.skip(2 + byte_at(length, 0) + 256 * byte_at(length, 1))) return false;
  }
  if ((flags & kHasName) != 0 && !packed.skip_past('\0')) return false;
  if ((flags & kHasComment) != 0 && !packed.skip_past('\0')) return false;
  return (flags & kHasHeaderCrc) == 0 || packed.skip(2);
}

class GzipSource : public ByteSource {
 public:
  GzipSource(Stream& packed, Layer layer) : packed_(packed), layer_(std::move(layer)) {}

  std::string_view read() override {
    unpacked_ += std::exchange(filled_, 0);
    if (unpacked_ >= kLongTextBytes) buffer_.resize(kLongStepBytes);
    while (filled_ < buffer_.size() && !ended_) {
      if (in_member_) {
        inflate_some();
      } else {
        start_member();
      }
    }
    return {buffer_.data(), filled_};
  }

 private:
  void start_member() {
    packed_.skip_zeros();
    const std::string_view next = packed_.head(kGzipMagic.size());
    if (!kGzipMagic.starts_with(next)) note_damage("has bytes outside its gzip members, which were skipped");
    ended_ = next.empty() || (!kGzipMagic.starts_with(next) && !packed_.skip_to(kGzipMagic));
    if (ended_) return;
    if (!skip_header(packed_)) return end_early();
    inflater_.restart();
    in_member_ = true;
  }

  void inflate_some() {
    const std::string_view input = packed_.peek();
    const Inflater::Step step = inflater_.inflate(input, std::span(buffer_).subspan(filled_));
    packed_.skip(step.consumed);
    filled_ += step.produced;
    in_member_ = step.status == Inflater::Status::kGoing;
    if (in_member_ && step.consumed == 0 && step.produced == 0) end_early();
    if (step.status == Inflater::Status::kDamaged) note_damage("has a damaged gzip member; some text is lost or wrong");
  }

  void end_early() {
    layer_.report("ends in the middle of a gzip member");
    ended_ = true;
  }

  void note_damage(const char* problem) {
    if (!std::exchange(damaged_, true)) layer_.report(problem);
  }

  Stream& packed_;
  Layer layer_;
  Inflater inflater_{Inflater::Wrapper::kGzip};
  std::vector<char> buffer_ = std::vector<char>(kChunkBytes);
  std::size_t filled_ = 0;
  std::uint64_t unpacked_ = 0;
  bool in_member_ = false;
  bool ended_ = false;
  bool damaged_ = false;
};

}  // namespace

std::unique_ptr<ByteSource> open_gzip(Stream& packed, const Layer& layer) {
  return std::make_unique<GzipSource>(packed, layer);
}

}  // namespace gpudiag::input
