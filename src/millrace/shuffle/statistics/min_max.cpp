// The least and the greatest value of a group.
#include <cmath>
#include <compare>
#include <string>
#include <utility>

#include "millrace/shuffle/statistic_definition.hpp"

namespace millrace {
namespace {

/// Orders equal numbers, such as 0, 0.0 and -0.0, so that the result is independent of merge order.
auto get_representation(const Number& number) {
  return std::pair(number.kind(), std::signbit(number.to_double()));
}

/// NaN is greater than any other number.
std::partial_ordering compare_numbers(const Number& left, const Number& right) {
  const std::partial_ordering order = left <=> right;
  if (order != std::partial_ordering::unordered) return order;
  return std::isnan(left.to_double()) <=> std::isnan(right.to_double());
}

template <bool is_minimum>
struct NumberExtremumState {
  void update(const auto& cell) {
    const Number value(cell);
    if (!is_dominated(value)) [[unlikely]]
      compare_and_replace(value);
  }

  void merge(const NumberExtremumState& other) {
    if (!other.extremum.is_null()) update(other.extremum);
  }

  /// The fast path: whether `value` has the kind of `extremum` and cannot replace it.
  bool is_dominated(const Number& value) const {
    if (value.kind() != extremum.kind()) return false;
    if (value.is_integer())
      return is_minimum ? value.integer() >= extremum.integer()
                        : value.integer() <= extremum.integer();
    return is_minimum ? value.to_double() > extremum.to_double()
                      : value.to_double() < extremum.to_double();
  }

  [[gnu::noinline]] void compare_and_replace(Number value) {
    const auto order =
        is_minimum ? compare_numbers(value, extremum) : compare_numbers(extremum, value);
    if (extremum.is_null() || std::is_lt(order) ||
        (std::is_eq(order) && get_representation(value) < get_representation(extremum)))
      extremum = value;
  }

  Number get_result() const { return extremum; }

  Number extremum;
};

/// Decimals are compared unscaled, because all have the scale of the declared type.
Int128 get_comparison_key(const FixedPoint& value) { return value.unscaled; }
auto get_comparison_key(const Timestamp& value) { return std::pair(value, value.is_utc); }
auto get_comparison_key(const auto& value) { return value; }

/// For a cell type `T` of fixed size.
template <bool is_minimum, class T>
struct ExtremumState {
  void update(const T& value) {
    const auto key = get_comparison_key(value);
    const auto current_key = get_comparison_key(load<T>(limbs.data()));
    if (has_value && (is_minimum ? key >= current_key : key <= current_key)) return;
    store(limbs.data(), value);
    has_value = true;
  }

  void merge(const ExtremumState& other) {
    if (const auto value = other.get_result()) update(*value);
  }

  std::optional<T> get_result() const {
    return has_value ? std::optional(load<T>(limbs.data())) : std::nullopt;
  }

  /// A `T`, which may require more alignment than an entry has.
  std::array<std::uint64_t, (sizeof(T) + 7) / 8> limbs{};
  bool has_value = false;
};

template <bool is_minimum>
struct ExtremumState<is_minimum, std::string_view> {
  void update(std::string_view value) {
    if (has_value && (is_minimum ? value >= extremum : value <= extremum)) return;
    extremum = value;
    has_value = true;
  }

  void merge(const ExtremumState& other) {
    if (other.has_value) update(other.extremum);
  }

  std::size_t get_heap_bytes() const {
    return extremum.capacity() > std::string().capacity() ? heap_bytes(extremum) : 0;
  }

  std::optional<std::string_view> get_result() const {
    return has_value ? std::optional<std::string_view>(extremum) : std::nullopt;
  }

  std::string extremum;
  bool has_value = false;
};

template <class State>
auto finalize_extremum(const State& state) {
  return state.get_result();
}

ArgumentMode get_extremum_argument_mode(DataType type) {
  const bool is_typed = type == DataType::decimal || is_temporal_type(type) ||
                        type == DataType::binary || type == DataType::string;
  return is_typed ? ArgumentMode::declared_type : ArgumentMode::numbers;
}

Field describe_extremum(const Field& argument) {
  if (is_numeric_type(argument.type) ||
      get_extremum_argument_mode(argument.type) == ArgumentMode::declared_type)
    return argument;
  return make_derived_field(argument, DataType::number);
}

template <bool is_minimum>
const AggregateFunction& get_extremum_function(DataType type) {
  if (get_extremum_argument_mode(type) == ArgumentMode::numbers) type = DataType::number;
  return visit_type(type, []<class T> -> const AggregateFunction& {
    if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, Number>) {
      using State = NumberExtremumState<is_minimum>;
      return get_state_function<State, finalize_extremum<State>>();
    } else {
      using State = ExtremumState<is_minimum, T>;
      return get_state_function<State, finalize_extremum<State>, T>();
    }
  });
}

}  // namespace

constexpr StatisticDefinition min_definition{.name = "min",
                                             .get_argument_mode = get_extremum_argument_mode,
                                             .describe_result = describe_extremum,
                                             .get_function = get_extremum_function<true>};

constexpr StatisticDefinition max_definition{.name = "max",
                                             .get_argument_mode = get_extremum_argument_mode,
                                             .describe_result = describe_extremum,
                                             .get_function = get_extremum_function<false>};

}  // namespace millrace
