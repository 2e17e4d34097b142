#pragma once

namespace gpudiag {

/// Asks that the start of the heap lie in huge pages. Faults of small pages are a fifth of a short run.
void prefer_huge_pages();

}  // namespace gpudiag
