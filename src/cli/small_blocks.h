#pragma once

namespace gpudiag {

/// From now on, `new` on this thread takes small blocks from a pool while that lasts. Events are made of many small
/// strings, and malloc spends a twentieth of a long run on merging them. Call it once, before other threads start.
void pool_small_blocks();

}  // namespace gpudiag
