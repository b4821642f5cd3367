// The per-rank resources of sorting and merging.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "millrace/storage/memory_budget.hpp"
#include "millrace/storage/spill_buffer.hpp"

namespace millrace {

struct ShuffleContext {
  SpillBufferPool spill_pool;
  MemoryQuotas quotas{MemoryBudget::minimum};
  /// Called periodically during long operations.
  std::function<void()> poll = [] {};
  /// Differs among ranks, so that they sample different offsets.
  std::uint64_t seed = 0;

  /// Returns the maximum number of runs in one merge.
  std::size_t get_fan_in() const {
    return std::clamp<std::size_t>(quotas.merge / (spill_pool.page_bytes() * 5 / 4), 2, 4096);
  }
};

}  // namespace millrace
