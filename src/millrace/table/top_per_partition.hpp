// Discards, before the shuffle, rows that cannot be among the first of their partition.
#pragma once

#include <span>
#include <string_view>

#include "millrace/shuffle/key_table.hpp"
#include "millrace/util/memory.hpp"

namespace millrace::table {

/// Retains for each partition a heap of the leading bytes of its `count` smallest sort keys. It
/// starts again when it is full, so it may admit more rows than necessary, but never fewer.
class PartitionTopFilter {
 public:
  PartitionTopFilter(std::size_t count, std::size_t byte_limit);

  /// Sets `is_admitted[i]` to false if `count` earlier rows with the key `partitions[i]` had a sort
  /// key below `sort_keys[i]`, and else to true. The spans have one size, and the keys are padded.
  void admit_rows(std::span<const std::string_view> partitions,
                  std::span<const std::string_view> sort_keys, std::span<bool> is_admitted);

 private:
  bool admit_key(std::size_t partition_id, std::string_view sort_key);

  std::size_t count_;
  /// Partitions with an id from this on have no heap.
  std::size_t heap_count_;
  KeyTable partitions_;
  /// Min-heaps of complemented key prefixes, so that zeroed memory is a heap that admits any key.
  AlignedBuffer heaps_;
};

}  // namespace millrace::table
