// The interface of a holistic statistic, which needs all values of a group.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "millrace/columnar/record_batch.hpp"
#include "millrace/shuffle/hash_aggregator.hpp"
#include "millrace/shuffle/run.hpp"

namespace millrace {

struct CollectorOptions {
  ShuffleContext* shuffle_context = nullptr;
  /// The memory limits for the map side and for the reduce side.
  std::size_t map_bytes = 0;
  std::size_t reduce_bytes = 0;
};

/// On the map side, a collector logs 64-bit items for each group, and writes them as *chunks*: the
/// values of records with the group's key. On the reduce side, it receives the chunks of one group
/// at a time, in any order. Measures of one column with the same collector type share a collector.
class ValueCollector {
 public:
  explicit ValueCollector(const CollectorOptions& options) : options_(options) {}
  ValueCollector(const ValueCollector&) = delete;
  ValueCollector& operator=(const ValueCollector&) = delete;
  virtual ~ValueCollector() = default;

  /// Adds row `i` of `column` to the group `groups[i]`, unless it is null.
  virtual void add_values(std::span<const std::uint32_t> groups, const Column& column) = 0;
  /// Returns the map-side memory usage, including what sort_items() will need.
  virtual std::size_t get_bytes() const { return item_count_ * bytes_per_item; }
  /// Whether the values should be written. `table_bytes` is the size of the table of groups.
  virtual bool is_full(std::size_t table_bytes) = 0;
  /// Orders the items by group. The groups are numbered from 1 to `group_count`.
  void sort_items(std::size_t group_count);
  /// After sort_items(): writes the chunks of `group`, each preceded by `tag`.
  void write_chunks(std::uint32_t group, std::string_view key, std::size_t tag,
                    RunWriter& writer) const;
  virtual void clear_values();

  /// `chunk` must be padded.
  virtual void merge_chunk(std::string_view chunk) = 0;
  /// Ends the group, and stores the result of each of `measures` in `results`.
  virtual void finalize_group(std::span<const Measure> measures, std::span<Number> results) = 0;

 protected:
  /// Below the default page size, so that a merge reads chunks in place.
  static constexpr std::size_t max_chunk_bytes = 8_KiB;

  /// The free space of the log.
  struct LogCursor {
    std::uint32_t* groups;
    std::uint64_t* items;
  };

  /// Write up to `count` items and their groups, then pass their number to commit_items().
  LogCursor prepare_items(std::size_t count) {
    return {groups_.reserve_for<std::uint32_t>(item_count_ + count) + item_count_,
            items_.reserve_for<std::uint64_t>(item_count_ + count) + item_count_};
  }
  void commit_items(std::size_t count) { item_count_ += count; }

  const CollectorOptions& get_options() const { return options_; }

 private:
  static constexpr std::size_t bytes_per_item = sizeof(std::uint32_t) + 2 * sizeof(std::uint64_t);

  /// Appends a chunk for a non-empty prefix of `items`, and returns the size of that prefix.
  virtual std::size_t serialize_items(std::span<const std::uint64_t> items,
                                      Buffer& output) const = 0;

  CollectorOptions options_;
  AlignedBuffer groups_;
  AlignedBuffer items_;
  std::size_t item_count_ = 0;
  /// Group `g` has the `sorted_items_` from `group_ends_[g - 1]` to `group_ends_[g]`.
  AlignedBuffer sorted_items_;
  std::vector<std::uint32_t> group_ends_;
};

template <class Collector>
std::unique_ptr<ValueCollector> make_value_collector(const CollectorOptions& options) {
  return std::make_unique<Collector>(options);
}

}  // namespace millrace
