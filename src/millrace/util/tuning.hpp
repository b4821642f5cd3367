// Buffer and block sizes that can be overridden from the command line.
#pragma once

#include <cstddef>
#include <cstdint>

#include "millrace/util/memory.hpp"

namespace millrace {

/// Each size can be set with `-D millrace.NAME=BYTES`; tests use tiny values to reach every
/// boundary case. Only `split_bytes` is observable by a job.
struct Tuning {
  /// Input per split; 0 derives it from the input size. A larger value means fewer per-split
  /// callbacks but coarser load balancing.
  std::size_t split_bytes = 0;
  /// Input per read. A larger value means fewer system calls, but evicts the combiner from the CPU
  /// cache.
  std::size_t read_bytes = 64_KiB;
  /// Upper limit on the combiner's quota. A larger value combines more before the shuffle.
  std::size_t table_bytes = SIZE_MAX;
  /// Upper limit on the quota for sorted runs. Runs beyond the quota are spilled.
  std::size_t run_bytes = SIZE_MAX;
  /// The prefix of the spill file that stays in the page cache. A larger value reduces disk I/O,
  /// but may evict the input.
  std::size_t spill_cache_bytes = 1024_MiB;
  /// Upper limit on the quota for a merge's read buffers. A larger value means fewer merge passes.
  std::size_t merge_bytes = SIZE_MAX;
  /// The minimum size of a read from a run. A larger value lowers the merge fan-in.
  std::size_t block_bytes = 16_KiB;
  /// The maximum that a rank sends to one peer in one MPI call. A larger value is slower over TCP.
  std::size_t round_bytes = 1_MiB;
};

}  // namespace millrace
