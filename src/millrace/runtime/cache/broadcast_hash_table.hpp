// A read-only hash table from text keys to rows of byte strings, in shared memory.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "millrace/os/shared_memory.hpp"
#include "millrace/runtime/cache/cache_file.hpp"
#include "millrace/util/hash_index.hpp"
#include "millrace/util/memory.hpp"

namespace millrace {

/// A view of a segment that contains no pointers, so each process can map it at any address:
///
///   | rows (see detail::HashTableRow) | buckets of the HashIndex | Footer |
class BroadcastHashTable {
  using Row = detail::HashTableRow;

 public:
  /// Describes the rows at the start of a segment.
  struct RowExtent {
    std::uint64_t byte_count = 0;
    /// It excludes the row of a miss.
    std::uint64_t row_count = 0;
    std::uint64_t field_count = 0;
  };

  /// Writes the segment of a table.
  class Builder {
   public:
    Builder(SharedMemory::SegmentBuilder& segment, std::size_t field_count);
    void add_row(std::string_view key, std::span<const std::string_view> fields = {});
    void finish_table() &&;

   private:
    SharedMemory::SegmentBuilder& segment_;
    Buffer pending_;
    RowExtent extent_;
  };

  /// Appends the first row of a table, which represents a miss.
  static void append_miss_row(Buffer& rows, std::size_t field_count);
  /// Rows can be moved and concatenated. No lookup finds a row whose `key` is empty.
  static void append_row(Buffer& rows, std::string_view key,
                         std::span<const std::string_view> fields);

  /// Throws if the rows exceed the limit of a table.
  static std::uint64_t get_segment_size(const RowExtent& extent);
  /// Completes `segment`, which consists of the rows and then zeros. Calls `poll` periodically.
  static void build_index(std::span<char> segment, const RowExtent& extent,
                          const std::function<void()>& poll);

  /// Returns the approximate segment size for `row_count` rows with `data_size` bytes in total.
  static std::uint64_t estimate_size(std::uint64_t data_size, std::uint64_t row_count) {
    constexpr std::uint64_t overhead_per_row = sizeof(Row) + 24;
    return data_size + row_count * overhead_per_row;
  }

  /// `segment` is borrowed.
  explicit BroadcastHashTable(std::string_view segment);

  /// The result refers to this object.
  Lookup make_lookup(bool trims_keys) const {
    return {rows_, index_, footer_.key_count, trims_keys};
  }

  /// Whether each row has a key of its own, so that no Match has a next().
  bool has_unique_keys() const { return footer_.key_count == footer_.extent.row_count; }

  /// Rows are identified by their offsets, which ascend in insertion order. The first is
  /// get_next_offset(0), and the last is followed by get_end_offset().
  std::uint64_t get_next_offset(std::uint64_t offset) const {
    return offset + get_row_size(rows_ + offset, footer_.extent.field_count);
  }
  std::uint64_t get_end_offset() const { return footer_.extent.byte_count; }

  Match get_row(std::uint64_t offset) const {
    return make_lookup(false).get_match(static_cast<std::uint32_t>(offset / Row::alignment));
  }

  /// Returns a number below get_slot_count() that differs between rows. The table must have fields.
  std::size_t get_slot(Match row) const {
    return static_cast<std::size_t>(row[0].data() - rows_) / min_row_size;
  }
  std::size_t get_slot_count() const { return get_end_offset() / min_row_size + 1; }

 private:
  static constexpr std::size_t min_row_size = sizeof(Row) + Row::alignment;

  struct Footer {
    RowExtent extent;
    std::uint64_t key_count = 0;
  };

  static std::size_t get_row_size(const char* row, std::size_t field_count);
  static Row& append_fields(Buffer& rows, std::size_t external_key_size,
                            std::span<const std::string_view> fields);
  /// Returns the buckets within `segment`.
  static std::string_view get_buckets(std::string_view segment, const RowExtent& extent);

  const char* rows_;
  Footer footer_;
  HashIndex index_;
};

}  // namespace millrace
