#include "millrace/formats/scan_predicate.hpp"

#include <algorithm>
#include <cmath>
#include <compare>
#include <limits>

#include "millrace/columnar/cast.hpp"
#include "millrace/columnar/temporal.hpp"
#include "millrace/util/strings.hpp"

namespace millrace {
namespace {

using Comparison = ScanPredicate::Comparison;

/// Whether `value OP literal` can hold for a value from `minimum` to `maximum`.
template <class T>
bool may_match_range(Comparison comparison, const T& minimum, const T& maximum, const T& literal) {
  const std::partial_ordering lower = minimum <=> literal;
  const std::partial_ordering upper = maximum <=> literal;
  switch (comparison) {
    case Comparison::equal:
      return !std::is_gt(lower) && !std::is_lt(upper);
    case Comparison::not_equal:
      return !std::is_eq(lower) || !std::is_eq(upper);
    case Comparison::less:
      return !std::is_gteq(lower);
    case Comparison::less_equal:
      return !std::is_gt(lower);
    case Comparison::greater:
      return !std::is_lteq(upper);
    case Comparison::greater_equal:
      return !std::is_lt(upper);
  }
  return true;
}

bool may_match_numbers(Comparison comparison, const Number& minimum, const Number& maximum,
                       const Number& literal) {
  if (minimum.is_integer() && maximum.is_integer() && literal.is_integer())
    return may_match_range(comparison, minimum, maximum, literal);
  // The filter may round either operand to a float, so the range is widened by that error.
  const auto get_margin = [](const Number& bound) {
    return std::abs(bound.to_double()) * double{std::numeric_limits<float>::epsilon()} +
           double{std::numeric_limits<float>::min()};
  };
  return may_match_range(comparison, minimum.to_double() - get_margin(minimum),
                         maximum.to_double() + get_margin(maximum), literal.to_double());
}

bool may_match_number_literal(Comparison comparison, const Column& bounds, const Number& literal) {
  if (bounds.type() == DataType::text) {
    const auto number =
        parse_numeric_cell(bounds.get_values<std::string_view>()[0], DecimalSeparator::point);
    return !number || number->is_null() || may_match_numbers(comparison, *number, *number, literal);
  }
  if (!is_numeric_type(bounds.type())) return true;
  Arena arena;
  const std::span numbers = cast_to_numbers(bounds, arena);
  return may_match_numbers(comparison, numbers[0], numbers[1], literal);
}

/// A filter may trim a string, and compares it as a time if `literal` is one.
bool may_match_strings(Comparison comparison, const Column& bounds, std::string_view literal) {
  const std::string_view minimum = bounds.get_values<std::string_view>()[0];
  const std::string_view maximum = bounds.get_values<std::string_view>()[1];
  if (may_match_range(comparison, minimum, maximum, literal)) return true;
  if (const auto literal_time = parse_timestamp(literal)) {
    const auto time = minimum == maximum ? parse_timestamp(minimum) : std::nullopt;
    return !time || may_match_range(comparison, *time, *time, *literal_time);
  }
  if (minimum == maximum)
    return may_match_range(comparison, trim_whitespace(minimum), trim_whitespace(minimum), literal);
  return minimum.empty() || !is_visible_ascii(minimum.front()) ||
         !is_visible_ascii(maximum.front()) ||
         may_match_range(comparison, trim_whitespace(minimum), maximum, literal);
}

template <class T>
bool may_match_temporal(Comparison comparison, const Column& bounds,
                        const std::optional<T>& literal) {
  const std::span values = bounds.get_values<T>();
  return !literal || may_match_range(comparison, values[0], values[1], *literal);
}

bool may_match_literal(Comparison comparison, const Column& bounds,
                       const ScanPredicate::Literal& literal) {
  if (!literal.number.is_null())
    return may_match_number_literal(comparison, bounds, literal.number);
  switch (bounds.type()) {
    case DataType::string:
    case DataType::text:
      return may_match_strings(comparison, bounds, literal.text);
    case DataType::date:
      return may_match_temporal(comparison, bounds, parse_date(literal.text));
    case DataType::time:
      return may_match_temporal(comparison, bounds, parse_time(literal.text));
    case DataType::timestamp:
      return may_match_temporal(comparison, bounds, parse_timestamp(literal.text));
    default:
      return true;
  }
}

}  // namespace

bool may_match_bounds(const ScanPredicate& predicate, const Column& bounds) {
  return std::ranges::any_of(predicate.literals, [&](const ScanPredicate::Literal& literal) {
    return may_match_literal(predicate.comparison, bounds, literal);
  });
}

}  // namespace millrace
