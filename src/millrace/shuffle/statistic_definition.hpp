// The registry of statistics. To add one, define it in a file in shuffle/statistics/, add an
// enumerator to Measure::Statistic, and list it in get_statistic_definition().
#pragma once

#include <array>
#include <memory>
#include <string_view>

#include "millrace/shuffle/aggregate_function.hpp"
#include "millrace/shuffle/hash_aggregator.hpp"
#include "millrace/shuffle/value_collector.hpp"

namespace millrace {

/// The representation in which a statistic receives an argument.
enum class ArgumentMode : std::uint8_t {
  /// Any numeric type but `decimal`. Decimals are converted, and strings are parsed.
  numbers,
  /// The type of the argument's field.
  declared_type,
  any_type,
};

struct StatisticDefinition {
  /// The prefix of the result's column name, such as `sum`.
  std::string_view name;
  std::size_t argument_count = 1;
  ArgumentMode (*get_argument_mode)(DataType) = [](DataType) { return ArgumentMode::numbers; };
  /// Returns the type of the result. For a numeric type other than `decimal`, the statistic
  /// produces Numbers.
  Field (*describe_result)(const Field& argument) = nullptr;

  /// Exactly one of these is set: the first for a statistic that has a state of bounded size, and
  /// the second for one that needs all values of a group.
  const AggregateFunction& (*get_function)(DataType argument_type) = nullptr;
  std::unique_ptr<ValueCollector> (*make_collector)(const CollectorOptions&) = nullptr;
};

/// A `describe_result` for a result whose type does not depend on the argument.
template <DataType type>
Field describe_fixed_type(const Field& /*argument*/) {
  return {.name = {}, .type = type};
}

extern const StatisticDefinition count_definition;
extern const StatisticDefinition sum_definition;
extern const StatisticDefinition min_definition;
extern const StatisticDefinition max_definition;
extern const StatisticDefinition mean_definition;
extern const StatisticDefinition stddev_definition;
extern const StatisticDefinition median_definition;
extern const StatisticDefinition quantile_definition;
extern const StatisticDefinition count_distinct_definition;
extern const StatisticDefinition corr_definition;

inline const StatisticDefinition& get_statistic_definition(Measure::Statistic statistic) {
  static constexpr std::array definitions{
      &count_definition,          &sum_definition,    &min_definition,    &max_definition,
      &mean_definition,           &stddev_definition, &median_definition, &quantile_definition,
      &count_distinct_definition, &corr_definition};
  return *definitions.at(statistic);
}

}  // namespace millrace
