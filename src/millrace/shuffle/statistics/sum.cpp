// The exact sum and the mean, which share a state.
#include <cmath>
#include <format>

#include "millrace/columnar/fixed_point.hpp"
#include "millrace/shuffle/statistic_definition.hpp"
#include "millrace/util/error.hpp"
#include "millrace/util/exact_sum.hpp"

namespace millrace {
namespace {

struct SumState {
  template <class T>
  void update(const T& value) {
    if constexpr (std::is_integral_v<T>) {
      total.add_integer(value);
    } else {
      total += value;
    }
    ++term_count;
  }

  void merge(const SumState& other) {
    total += other.total;
    term_count += other.term_count;
  }

  std::size_t get_heap_bytes() const { return total.heap_bytes(); }

  ExactSum total;
  std::uint64_t term_count = 0;
};

Number finalize_sum(const SumState& state) {
  return state.term_count == 0 ? Number() : state.total.number();
}

Number finalize_mean(const SumState& state) {
  return state.term_count == 0 ? Number() : Number(state.total.compute_mean(state.term_count));
}

/// The unscaled sum is `total + carry * 2^128`, so a partial sum cannot overflow. All terms have
/// the scale of the declared type.
struct DecimalSumState {
  void update(const FixedPoint& value) {
    add_unscaled(value.unscaled);
    scale = value.scale;
    ++term_count;
  }

  void merge(const DecimalSumState& other) {
    add_unscaled(other.total.get_value());
    carry += other.carry;
    scale = std::max(scale, other.scale);
    term_count += other.term_count;
  }

  void add_unscaled(Int128 term) {
    Int128 sum = 0;
    if (__builtin_add_overflow(total.get_value(), term, &sum)) [[unlikely]]
      carry += term < 0 ? -1 : 1;
    total.set_value(sum);
  }

  PackedInt128 total;
  std::int64_t carry = 0;
  std::uint64_t term_count = 0;
  std::int32_t scale = 0;
};

std::optional<FixedPoint> finalize_decimal_sum(const DecimalSumState& state) {
  if (state.term_count == 0) return std::nullopt;
  constexpr Int128 limit = get_power_of_ten(FixedPoint::max_precision);
  const Int128 total = state.total.get_value();
  if (state.carry != 0 || total <= -limit || total >= limit) {
    throw Error(
        std::format("a decimal sum exceeds the limit of {} digits", FixedPoint::max_precision));
  }
  return FixedPoint{total, state.scale};
}

Number finalize_decimal_mean(const DecimalSumState& state) {
  if (state.term_count == 0) return {};
  const long double total = static_cast<long double>(state.total.get_value()) +
                            static_cast<long double>(state.carry) * 0x1p128L;
  const long double divisor = static_cast<long double>(state.term_count) *
                              static_cast<long double>(get_power_of_ten(state.scale));
  return Number(static_cast<double>(total / divisor));
}

ArgumentMode get_sum_argument_mode(DataType type) {
  return type == DataType::decimal ? ArgumentMode::declared_type : ArgumentMode::numbers;
}

Field describe_sum(const Field& argument) {
  if (argument.type == DataType::decimal)
    return {.name = {}, .type = DataType::decimal, .scale = argument.scale};
  const bool is_float = argument.type == DataType::float32 || argument.type == DataType::float64;
  return {.name = {}, .type = is_float ? DataType::float64 : DataType::number};
}

template <auto finalize, auto finalize_decimal>
const AggregateFunction& get_sum_function(DataType type) {
  return type == DataType::decimal
             ? get_state_function<DecimalSumState, finalize_decimal, FixedPoint>()
             : get_state_function<SumState, finalize>();
}

}  // namespace

constexpr StatisticDefinition sum_definition{
    .name = "sum",
    .get_argument_mode = get_sum_argument_mode,
    .describe_result = describe_sum,
    .get_function = get_sum_function<finalize_sum, finalize_decimal_sum>};

constexpr StatisticDefinition mean_definition{
    .name = "mean",
    .get_argument_mode = get_sum_argument_mode,
    .describe_result = describe_fixed_type<DataType::float64>,
    .get_function = get_sum_function<finalize_mean, finalize_decimal_mean>};

}  // namespace millrace
