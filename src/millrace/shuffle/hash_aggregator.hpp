// Partial and final aggregation for statistics that are selected at run time.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "millrace/columnar/record_batch.hpp"
#include "millrace/shuffle/key_table.hpp"
#include "millrace/shuffle/merge.hpp"
#include "millrace/util/number.hpp"

namespace millrace {

class AggregateFunction;
class ValueCollector;

/// A statistic to compute for each key. `count` counts rows, and the others ignore null values. If
/// a key has no other values, `count_distinct` is 0 and the remaining statistics are null.
struct Measure {
  enum Statistic { count, sum, min, max, mean, stddev, median, quantile, count_distinct, corr };

  Statistic statistic = count;
  /// An index into the columns of each batch.
  std::size_t column = 0;
  /// The other argument of `corr`.
  std::size_t second_column = 0;
  /// The parameter of `quantile`, from 0 to 1.
  double fraction = 0.5;
};

/// Each column has one Number for each key of a batch.
using NumberColumns = std::span<const std::span<const Number>>;

struct AggregateSpec {
  /// Returns the measure of hot keys that the records of a HashAggregator support.
  Weight get_key_weight() const;

  std::vector<Measure> measures;
  /// The declared type of each column. Without it, all columns are numbers.
  std::vector<DataType> column_types{};
};

/// The store of a MapOutputBuffer that evaluates Measures. It processes a batch one state at a
/// time, so there is no dispatch per row. A hash table entry is a PackedKey followed by the states.
///
/// A run has one record of states for each group. If there are ValueCollectors, their chunks follow
/// it, and each record starts with a varint: 0 for the states, and 1 + the index of a collector.
class HashAggregator {
 public:
  static constexpr bool preserves_input_order = false;

  HashAggregator(const AggregateSpec& spec, ShuffleContext& shuffle_context);
  HashAggregator(HashAggregator&& other) noexcept;
  HashAggregator& operator=(HashAggregator&&) = delete;
  ~HashAggregator();

  std::size_t entry_size = sizeof(PackedKey);
  std::size_t bytes() const;
  /// Whether a collector requests a flush.
  bool is_full(const KeyTable& keys);

  /// Adds row `i` of `columns` to the entry with the index `groups[i]`. Each column must be in the
  /// ArgumentMode of its measures.
  void apply(KeyTable& keys, std::span<const std::uint32_t> groups,
             std::span<const Column> columns = {});
  void apply(KeyTable& keys, std::span<const std::uint32_t> groups, NumberColumns columns);
  void write(KeyTable& keys, RunWriter& writer);
  void clear(KeyTable& keys);

  /// Merges the records of the current group of `groups`, and appends a row to the results.
  void merge_group(GroupReader& groups);
  /// Whether take_results() must precede the next merge_group().
  bool has_full_batch() const {
    return result_count_ == max_result_count_ || merged_bytes_ > large_record_bytes;
  }
  /// Returns a column for each measure, and starts a new batch. Numeric results other than decimals
  /// have the type `number`. The columns are valid until the next merge_group().
  std::span<const Column> take_results();

 private:
  /// The position of a function's state in an entry.
  struct StateSlot {
    const AggregateFunction* function;
    std::size_t column;
    std::size_t second_column;
    std::size_t offset;
  };

  struct CollectorSlot {
    std::unique_ptr<ValueCollector> collector;
    std::size_t column;
    /// The measures that share the collector, their indexes, and their latest results.
    std::vector<Measure> measures{};
    std::vector<std::size_t> measure_indexes{};
    std::vector<Number> results{};
  };

  struct ResultColumn {
    DataType type = DataType::number;
    /// Null for the result of a collector.
    const AggregateFunction* function = nullptr;
    std::size_t state_offset = 0;
    char* cells = nullptr;
    std::array<std::uint64_t, RecordBatch::max_row_count / 64> validity{};
    bool has_nulls = false;
  };

  void add_states(const AggregateSpec& spec);
  void add_collectors(const AggregateSpec& spec, ShuffleContext& shuffle_context);

  char* get_entry(const KeyTable& keys, std::size_t index) const {
    return keys.entries() + index * entry_size;
  }
  void prefetch_entry(const char* entry) const;
  void update_entries(KeyTable& keys, std::span<const std::uint32_t> groups);
  void merge_record(std::string_view values);
  void finalize_group();

  /// One for each distinct state.
  std::vector<StateSlot> states_;
  std::vector<CollectorSlot> collectors_;
  std::size_t group_count_ = 0;
  std::size_t heap_bytes_ = 0;
  /// The arguments of the current batch, or the results that were taken last.
  std::vector<Column> columns_;
  Arena arena_;

  AlignedBuffer merged_entry_;
  AlignedBuffer result_cells_;
  std::vector<ResultColumn> results_;
  std::size_t result_count_ = 0;
  std::size_t max_result_count_;
  /// The size of the records that the results were merged from.
  std::size_t merged_bytes_ = 0;
};

}  // namespace millrace
