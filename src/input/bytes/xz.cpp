#include "input/bytes/xz.h"

#include <fmt/core.h>
#include <lzma.h>

#include <vector>

namespace gpudiag::input {
namespace {

std::string describe(lzma_ret result) {
  if (result == LZMA_BUF_ERROR) return "ends in the middle of its xz data";
  if (result == LZMA_MEM_ERROR)
    return "needs more memory to unpack than is left; raise ulimit -v, or unpack it elsewhere";
  if (result != LZMA_MEMLIMIT_ERROR) return "has damaged xz data; the rest was not read";
  return fmt::format("needs more than {} MiB to unpack; pipe it through xz -dc", kMaxXzMemory / kMebibyte);
}

class XzSource : public ByteSource {
 public:
  XzSource(Stream& packed, Layer layer)
      : packed_(packed),
        layer_(std::move(layer)),
        result_(lzma_stream_decoder(&xz_, kMaxXzMemory, LZMA_CONCATENATED)) {}
  XzSource(const XzSource&) = delete;
  XzSource& operator=(const XzSource&) = delete;
  ~XzSource() override { lzma_end(&xz_); }

  std::string_view read() override {
    xz_.next_out = reinterpret_cast<std::uint8_t*>(buffer_.data());
    xz_.avail_out = buffer_.size();
    while (result_ == LZMA_OK && xz_.avail_out > 0) {
      const std::string_view input = packed_.peek();
      xz_.next_in = reinterpret_cast<const std::uint8_t*>(input.data());
      xz_.avail_in = input.size();
      result_ = lzma_code(&xz_, input.empty() ? LZMA_FINISH : LZMA_RUN);
      packed_.skip(input.size() - xz_.avail_in);
    }
    if (result_ != LZMA_OK && result_ != LZMA_STREAM_END) {
      layer_.report(describe(std::exchange(result_, LZMA_STREAM_END)));
    }
    return {buffer_.data(), buffer_.size() - xz_.avail_out};
  }

 private:
  Stream& packed_;
  Layer layer_;
  lzma_stream xz_{};
  lzma_ret result_;
  std::vector<char> buffer_ = std::vector<char>(kChunkBytes);
};

}  // namespace

std::unique_ptr<ByteSource> open_xz(Stream& packed, const Layer& layer) {
  return std::make_unique<XzSource>(packed, layer);
}

}  // namespace gpudiag::input
