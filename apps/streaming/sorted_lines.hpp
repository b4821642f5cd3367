// Formats sorted pairs as the input lines of a reducer or combiner.
#pragma once

#include <cstdint>

#include "streaming/shuffle_format.hpp"
#include "streaming/task_process.hpp"

namespace apps::streaming {

class SortedLines {
 public:
  /// Borrows `plan` and `pairs`.
  SortedLines(const Plan& plan, SortedPairs& pairs) : plan_(plan), format_(plan), pairs_(pairs) {}

  /// Writes the pairs of the current partition to `child`. Stops early if `child` has exited.
  void write_to(TaskProcess& child);

  std::uint64_t record_count = 0;
  std::uint64_t group_count = 0;

 private:
  static constexpr std::size_t staging_bytes = 16 << 10;

  void flush_staging();

  const Plan& plan_;
  ShuffleFormat format_;
  SortedPairs& pairs_;
  /// Another core has recently read `lines_`, so small writes to it would miss the cache on every
  /// line. Lines are therefore formatted here and copied in bulk.
  mr::Buffer staging_;
  mr::Buffer lines_;
};

}  // namespace apps::streaming
