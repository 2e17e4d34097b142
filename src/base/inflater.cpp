#include "base/inflater.h"

#include <cstdint>
#include <new>
#include <string>

#include "base/crc_folding.h"

#ifdef GPUDIAG_HAVE_ISAL
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#else
#include <zlib.h>
#endif

namespace gpudiag {
namespace {

/// RFC 1952, section 2.3: the CRC-32 and the length.
constexpr std::size_t kTrailerBytes = 8;

std::string little_endian(std::uint32_t number) {
  std::string bytes;
  for (unsigned bit = 0; bit < 32; bit += 8) bytes += static_cast<char>(number >> bit);
  return bytes;
}

/// Both libraries name these members alike, and neither writes to its input.
template <typename LibraryState>
void set_buffers(LibraryState& state, std::string_view input, std::span<char> output) {
  state.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(input.data()));
  state.avail_in = static_cast<std::uint32_t>(input.size());
  state.next_out = reinterpret_cast<std::uint8_t*>(output.data());
  state.avail_out = static_cast<std::uint32_t>(output.size());
}

}  // namespace

#ifdef GPUDIAG_HAVE_ISAL

class Inflater::Library {
 public:
  explicit Library(bool is_wrapped) : is_wrapped_(is_wrapped) {
    isal_inflate_init(&state_);
    restart();
  }

  void restart() {
    isal_inflate_reset(&state_);
    state_.crc_flag = is_wrapped_ ? ISAL_ZLIB : ISAL_DEFLATE;
  }

  Step inflate(std::string_view input, std::span<char> output) {
    set_buffers(state_, input, output);
    const int result = isal_inflate(&state_);
    Status status = state_.block_state == ISAL_BLOCK_FINISH ? Status::kEnded : Status::kGoing;
    if (result != ISAL_DECOMP_OK) status = Status::kDamaged;
    return {input.size() - state_.avail_in, output.size() - state_.avail_out, status};
  }

  /// Up to eight, which it took in ahead of time.
  std::string bytes_past_end() const {
    std::string bytes;
    for (int bit = state_.read_in_length % 8; bit < state_.read_in_length; bit += 8) {
      bytes += static_cast<char>(state_.read_in >> bit);
    }
    return bytes;
  }

  static std::uint32_t crc(std::uint32_t start, std::string_view text) {
    return crc32_gzip_refl(start, reinterpret_cast<const std::uint8_t*>(text.data()), text.size());
  }

 private:
  bool is_wrapped_;
  inflate_state state_{};
};

#else

class Inflater::Library {
 public:
  explicit Library(bool is_wrapped) {
    if (inflateInit2(&state_, is_wrapped ? MAX_WBITS : -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library() { inflateEnd(&state_); }

  void restart() { inflateReset(&state_); }

  Step inflate(std::string_view input, std::span<char> output) {
    set_buffers(state_, input, output);
    const int result = ::inflate(&state_, Z_NO_FLUSH);
    Status status = result == Z_OK || result == Z_BUF_ERROR ? Status::kGoing : Status::kDamaged;
    if (result == Z_STREAM_END) status = Status::kEnded;
    return {input.size() - state_.avail_in, output.size() - state_.avail_out, status};
  }

  static std::string bytes_past_end() { return {}; }

  static std::uint32_t crc(std::uint32_t start, std::string_view text) {
    return static_cast<std::uint32_t>(crc32_z(start, reinterpret_cast<const Bytef*>(text.data()), text.size()));
  }

 private:
  z_stream state_{};
};

#endif

Inflater::Inflater(Wrapper wrapper)
    : wrapper_(wrapper), library_(std::make_unique<Library>(wrapper == Wrapper::kZlib)) {}

Inflater::~Inflater() = default;

void Inflater::restart() {
  library_->restart();
  crc_ = length_ = 0;
  trailer_.reset();
}

Inflater::Step Inflater::inflate(std::string_view input, std::span<char> output) {
  if (wrapper_ == Wrapper::kZlib) return library_->inflate(input, output);
  Step step;
  if (!trailer_) {
    step = library_->inflate(input, output);
    add_to_checksums({output.data(), step.produced});
    if (step.status != Status::kEnded) return step;
    trailer_ = library_->bytes_past_end();
  }
  const std::string_view more = input.substr(step.consumed, kTrailerBytes - trailer_->size());
  step.consumed += more.size();
  if (trailer_->append(more).size() < kTrailerBytes) {
    step.status = Status::kGoing;
  } else {
    step.status = *trailer_ == little_endian(crc_) + little_endian(length_) ? Status::kEnded : Status::kDamaged;
  }
  return step;
}

void Inflater::add_to_checksums(std::string_view text) {
  length_ += static_cast<std::uint32_t>(text.size());
  if (const std::optional<FoldedText> folded = fold_for_crc32(crc_, text)) {
    crc_ = Library::crc(FoldedText::kStart, {folded->remainder.data(), folded->remainder.size()});
    text = folded->rest;
  }
  crc_ = Library::crc(crc_, text);
}

}  // namespace gpudiag
