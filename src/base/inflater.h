#pragma once

#include <cstddef>
#include <memory>
#include <span>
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
  struct State;
  Wrapper wrapper_;
  std::unique_ptr<State> state_;
};

}  // namespace gpudiag
