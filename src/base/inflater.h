#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace gpudiag {

/// Unpacks deflated data and checks its trailer. Built on ISA-L or on zlib.
class Inflater {
 public:
  /// Of a gzip member it takes what follows the header, of a zlib stream all.
  enum class Wrapper { kGzip, kZlib };
  enum class Status { kGoing, kEnded, kDamaged };
  struct Step {
    std::size_t consumed = 0;
    std::size_t produced = 0;
    Status status = Status::kGoing;
  };

  explicit Inflater(Wrapper wrapper);
  ~Inflater();

  /// Makes it ready for other data.
  void restart();
  Step inflate(std::string_view input, std::span<char> output);

 private:
  class Library;

  void add_to_checksums(std::string_view text);

  Wrapper wrapper_;
  std::unique_ptr<Library> library_;
  std::uint32_t crc_ = 0;
  std::uint32_t length_ = 0;
  /// What has come of it, once the packed data of a gzip member has ended.
  std::optional<std::string> trailer_;
};

}  // namespace gpudiag
