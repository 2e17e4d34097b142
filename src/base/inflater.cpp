#include "base/inflater.h"

#include <array>
#include <cstdint>
#include <new>

#ifdef GPUDIAG_HAVE_ISAL
#include <isa-l/igzip_lib.h>
#else
#include <zlib.h>
#endif

namespace gpudiag {
namespace {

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

struct Inflater::State : inflate_state {};

Inflater::Inflater(Wrapper wrapper) : wrapper_(wrapper), state_(std::make_unique<State>()) {
  isal_inflate_init(state_.get());
  restart();
}

Inflater::~Inflater() = default;

void Inflater::restart() {
  isal_inflate_reset(state_.get());
  state_->crc_flag = wrapper_ == Wrapper::kGzip ? ISAL_GZIP_NO_HDR_VER : ISAL_ZLIB;
}

Inflater::Step Inflater::inflate(std::string_view input, std::span<char> output) {
  set_buffers(*state_, input, output);
  const int result = isal_inflate(state_.get());
  Status status = state_->block_state == ISAL_BLOCK_FINISH ? Status::kEnded : Status::kGoing;
  if (result != ISAL_DECOMP_OK) status = Status::kDamaged;
  return {input.size() - state_->avail_in, output.size() - state_->avail_out, status};
}

#else

struct Inflater::State : z_stream {};

Inflater::Inflater(Wrapper wrapper) : wrapper_(wrapper), state_(std::make_unique<State>()) {
  constexpr int kExpectGzip = 16;
  if (inflateInit2(state_.get(), MAX_WBITS + (wrapper == Wrapper::kGzip ? kExpectGzip : 0)) != Z_OK) {
    throw std::bad_alloc();
  }
  restart();
}

Inflater::~Inflater() { inflateEnd(state_.get()); }

void Inflater::restart() {
  // zlib checks a trailer only after it has seen a header, so it gets the shortest one.
  constexpr std::array<char, 10> kHeader{'\x1f', '\x8b', Z_DEFLATED};
  std::array<char, 1> unused{};
  inflateReset(state_.get());
  if (wrapper_ == Wrapper::kGzip) inflate({kHeader.data(), kHeader.size()}, unused);
}

Inflater::Step Inflater::inflate(std::string_view input, std::span<char> output) {
  set_buffers(*state_, input, output);
  const int result = ::inflate(state_.get(), Z_NO_FLUSH);
  Status status = result == Z_OK || result == Z_BUF_ERROR ? Status::kGoing : Status::kDamaged;
  if (result == Z_STREAM_END) status = Status::kEnded;
  return {input.size() - state_->avail_in, output.size() - state_->avail_out, status};
}

#endif

}  // namespace gpudiag
