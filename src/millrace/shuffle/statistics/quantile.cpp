// Exact quantiles with linear interpolation. A value is an integer that has the order of a double.
#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

#include "millrace/shuffle/shuffle_context.hpp"
#include "millrace/shuffle/statistic_definition.hpp"

namespace millrace {
namespace {

/// Maps -0 to 0, and every NaN to one value above infinity.
std::uint64_t to_ordered_bits(double value) {
  value = std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value + 0.0;
  const auto bits = std::bit_cast<std::int64_t>(value);
  return static_cast<std::uint64_t>(bits ^ (bits >> 63 | INT64_MIN));
}

double from_ordered_bits(std::uint64_t ordered_bits) {
  const auto bits = static_cast<std::int64_t>(ordered_bits);
  return std::bit_cast<double>(bits ^ (~bits >> 63 | INT64_MIN));
}

/// The values of one group. If they exceed the memory limit, they are stored as sorted blocks in a
/// SpillBuffer, where an order statistic is found by bisection, without a merge.
class OrderStatistics {
 public:
  explicit OrderStatistics(const CollectorOptions& options)
      : shuffle_context_(*options.shuffle_context), byte_limit_(options.reduce_bytes) {}

  void append_values(std::string_view bytes) {
    block_.append(bytes);
    if (block_.size() > byte_limit_) spill_block();
  }

  /// Prepares find_value(), and returns the number of values.
  std::uint64_t finish_values() {
    if (!spilled_values_) return sort_block().size();
    spill_block();
    spilled_values_->seal();
    return spilled_values_->size() / sizeof(std::uint64_t);
  }

  /// Returns the value that `index` values precede in sorted order.
  std::uint64_t find_value(std::uint64_t index) const {
    return spilled_values_ ? find_spilled_value(index) : get_block()[index];
  }

  void clear() {
    block_.clear();
    spilled_values_.reset();
    spilled_blocks_.clear();
  }

 private:
  /// Indexes into `spilled_values_`.
  struct IndexRange {
    std::uint64_t begin;
    std::uint64_t end;
  };

  std::span<std::uint64_t> get_block() const {
    return {std::bit_cast<std::uint64_t*>(block_.data()), block_.size() / sizeof(std::uint64_t)};
  }

  std::span<std::uint64_t> sort_block() {
    const std::span values = get_block();
    if (values.size() > 1) vector_sort_(values.data(), values.size(), hwy::SortAscending());
    return values;
  }

  void spill_block() {
    if (!spilled_values_) spilled_values_.emplace(shuffle_context_.spill_pool);
    const std::uint64_t begin = spilled_values_->size() / sizeof(std::uint64_t);
    spilled_blocks_.push_back({begin, begin + sort_block().size()});
    spilled_values_->append(block_.view());
    block_.clear();
    shuffle_context_.poll();
  }

  /// Returns the index of the first value in `range` that is at least `pivot`.
  std::uint64_t find_lower_bound(IndexRange range, std::uint64_t pivot) const {
    while (range.begin < range.end) {
      const std::uint64_t middle = range.begin + (range.end - range.begin) / 2;
      std::array<char, sizeof(std::uint64_t)> bytes{};
      spilled_values_->read(middle * bytes.size(), bytes);
      if (std::bit_cast<std::uint64_t>(bytes) < pivot) {
        range.begin = middle + 1;
      } else {
        range.end = middle;
      }
    }
    return range.begin;
  }

  /// Determines one bit of the result per iteration. `candidates` are the values that start with
  /// the bits so far, and `index` is relative to them.
  std::uint64_t find_spilled_value(std::uint64_t index) const {
    std::vector<IndexRange> candidates = spilled_blocks_;
    std::vector<std::uint64_t> bounds(candidates.size());
    std::uint64_t value = 0;
    for (std::uint64_t bit = std::uint64_t{1} << 63; bit != 0; bit >>= 1) {
      std::uint64_t smaller_count = 0;
      for (auto&& [range, bound] : std::views::zip(candidates, bounds)) {
        bound = find_lower_bound(range, value | bit);
        smaller_count += bound - range.begin;
        shuffle_context_.poll();
      }
      const bool has_bit = index >= smaller_count;
      for (auto&& [range, bound] : std::views::zip(candidates, bounds))
        (has_bit ? range.begin : range.end) = bound;
      if (!has_bit) continue;
      value |= bit;
      index -= smaller_count;
    }
    return value;
  }

  ShuffleContext& shuffle_context_;
  std::size_t byte_limit_;
  Buffer block_;
  hwy::Sorter vector_sort_;
  std::optional<SpillBuffer> spilled_values_;
  std::vector<IndexRange> spilled_blocks_;
};

class QuantileCollector final : public ValueCollector {
 public:
  explicit QuantileCollector(const CollectorOptions& options)
      : ValueCollector(options), group_values_(options) {}

  void add_values(std::span<const std::uint32_t> groups, const Column& column) override {
    const LogCursor log = prepare_items(groups.size());
    std::size_t count = 0;
    visit_type(column.type(), [&]<class T> {
      if constexpr (std::is_constructible_v<Number, T>) {
        const std::span values = column.get_values<T>();
        for_each_valid_row(column, values, [&](std::size_t row) {
          log.groups[count] = groups[row];
          log.items[count++] = to_ordered_bits(Number(values[row]).to_double());
        });
      }
    });
    commit_items(count);
  }

  /// Values are not combined, so the log only has to amortize the writing of the groups. A small
  /// one stays in the CPU cache.
  bool is_full(std::size_t table_bytes) override {
    return get_bytes() > std::min(std::max(24_MiB, 4 * table_bytes), get_options().map_bytes);
  }

  void merge_chunk(std::string_view chunk) override { group_values_.append_values(chunk); }

  void finalize_group(std::span<const Measure> measures, std::span<Number> results) override {
    const std::uint64_t count = group_values_.finish_values();
    for (auto&& [measure, result] : std::views::zip(measures, results)) {
      const double fraction = measure.statistic == Measure::median ? 0.5 : measure.fraction;
      result =
          count == 0 ? Number() : Number(interpolate(fraction * static_cast<double>(count - 1)));
    }
    group_values_.clear();
  }

 private:
  std::size_t serialize_items(std::span<const std::uint64_t> items, Buffer& output) const override {
    items = items.first(std::min(items.size(), max_chunk_bytes / sizeof(std::uint64_t)));
    output.append({std::bit_cast<const char*>(items.data()), items.size_bytes()});
    return items.size();
  }

  /// `position` is a fractional index into the sorted values.
  double interpolate(double position) const {
    const auto index = static_cast<std::uint64_t>(position);
    const double weight = position - static_cast<double>(index);
    const double lower = from_ordered_bits(group_values_.find_value(index));
    if (weight == 0) return lower;
    const double upper = from_ordered_bits(group_values_.find_value(index + 1));
    if (std::isfinite(lower) && std::isfinite(upper)) return std::lerp(lower, upper, weight);
    return std::isnan(lower + upper) ? std::numeric_limits<double>::quiet_NaN() : lower + upper;
  }

  OrderStatistics group_values_;
};

}  // namespace

constexpr StatisticDefinition median_definition{
    .name = "median",
    .describe_result = describe_fixed_type<DataType::float64>,
    .make_collector = make_value_collector<QuantileCollector>};

constexpr StatisticDefinition quantile_definition{
    .name = "quantile",
    .describe_result = describe_fixed_type<DataType::float64>,
    .make_collector = make_value_collector<QuantileCollector>};

}  // namespace millrace
