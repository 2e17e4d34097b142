#include <algorithm>
#include <csignal>
#include <exception>

#include "cli/command_line.h"
#include "cli/commands.h"
#include "cli/heap.h"
#include "cli/output.h"
#include "cli/small_blocks.h"

int main(int count, char** values) try {
  gpudiag::prefer_huge_pages();
  gpudiag::pool_small_blocks();
  // Both become errors of write(), which keeps the exit status meaningful.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return gpudiag::run_command_line({values + std::min(count, 1), values + count});
} catch (const std::exception& error) {
  gpudiag::warn(error.what());
  return gpudiag::kExitError;
}
