// Finds the groups of rows by array indexing, if all keys have few possible values.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "millrace/columnar/record_batch.hpp"
#include "millrace/util/memory.hpp"

namespace millrace::table {

/// A direct-mapped cache of group IDs. Each key cell is a digit: its index in a dictionary, or its
/// offset in a range of integers. The digits of a row form the index of its slot, so there are no
/// collisions, and a key is encoded and hashed only when it is first seen.
class GroupCache {
 public:
  explicit GroupCache(std::size_t byte_limit);

  /// Sets `groups[row]` to the cached ID for that row of `keys`, or to 0. Returns false, and sets
  /// nothing, if these columns cannot be cached.
  bool find_groups(std::span<const Column> keys, std::span<std::uint32_t> groups);
  /// Caches the ID of a row of the last successful find_groups().
  void store_group(std::size_t row, std::uint32_t group);
  void clear();

 private:
  /// The digits of one key. That of a null is `extent`.
  struct Dimension {
    DataType type = DataType::text;
    /// If it is 0, a digit is the value minus `base`.
    std::uint64_t dictionary_id = 0;
    Int128 base = 0;
    std::uint32_t extent = 0;
    /// A copy of the dictionary, if it is small and the cache has several dimensions.
    std::vector<std::string> strings{};
  };

  /// Returns false if a column does not fit its dimension.
  bool compute_slot_indexes(std::span<const Column> keys, std::size_t row_count);
  /// Chooses dimensions that fit `keys`. Returns false if there would be too many slots.
  bool adapt_dimensions(std::span<const Column> keys);
  bool adapt_dimension(Dimension& dimension, const Column& column) const;
  /// Moves the cached IDs from their slots under `previous` to those under `dimensions_`. A
  /// dictionary changes with each row group, and there are far more combinations than values.
  void remap_slots(std::span<const Dimension> previous);
  /// Returns the digit under `next` of each digit under `previous`, or UINT32_MAX if it has none.
  static std::vector<std::uint32_t> map_digits(const Dimension& previous, const Dimension& next);
  void store_slot(std::uint32_t index, std::uint32_t group);

  std::size_t max_slot_count_;
  std::vector<Dimension> dimensions_;
  AlignedBuffer slots_{sizeof(std::uint32_t)};
  /// The slots that are not 0, so that clearing takes time in proportion to the misses.
  std::vector<std::uint32_t> used_slots_;
  std::array<std::uint32_t, RecordBatch::max_row_count> slot_indexes_{};
  /// The number of batches before the next attempt, after adapt_dimensions() has failed.
  unsigned backoff_batch_count_ = 0;
};

}  // namespace millrace::table
