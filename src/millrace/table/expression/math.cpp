// The numeric functions.
#include <array>
#include <cmath>
#include <format>

#include "millrace/columnar/fixed_point.hpp"
#include "millrace/table/expression/conversion.hpp"
#include "millrace/table/expression/functions.hpp"
#include "millrace/table/expression/kernel.hpp"

namespace millrace::expression {
namespace {

/// Compiles a function that keeps the type of `operand`, a result of require_numeric().
/// `apply_exact(Cursor, FixedPoint)` returns a decimal of `scale`, and also serves for integers.
Operand compile_type_preserving(Builder& builder, std::string name, Operand operand, int scale,
                                auto apply_exact, auto apply_float) {
  const auto apply_int64 = [=](Cursor cursor, std::int64_t value) {
    const Int128 result = apply_exact(cursor, FixedPoint{value}).unscaled;
    if (result != static_cast<std::int64_t>(result)) cursor.reject_row("numeric overflow");
    return static_cast<std::int64_t>(result);
  };
  const auto apply_number = [=](Cursor cursor, const Number& value) {
    if (!value.is_integer()) return Number(apply_float(value.to_double()));
    if (value.is_int64()) return Number(apply_int64(cursor, value.int64()));
    return Number::from_int128(apply_exact(cursor, FixedPoint{value.integer()}).unscaled);
  };
  const DataType type = operand->get_type();
  if (type == DataType::decimal) {
    return builder.add_operation(std::move(name), make_decimal_field(scale), {operand},
                                 make_kernel<FixedPoint>(apply_exact));
  }
  if (!is_float_type(type)) {
    return builder.add_operation(std::move(name), type, {operand},
                                 type == DataType::int64 ? make_kernel<std::int64_t>(apply_int64)
                                                         : make_kernel<Number>(apply_number));
  }
  const Operand result = builder.add_operation(
      std::move(name), DataType::float64, {convert_to(builder, operand, DataType::float64)},
      make_kernel<double>([=](Cursor, double value) { return apply_float(value); }));
  return convert_to(builder, result, type);
}

Operand compile_abs(Builder& builder, const Operands& operands) {
  const Operand operand = require_numeric(builder, operands[0]);
  return compile_type_preserving(
      builder, "abs", operand, operand->field.scale,
      [](Cursor, const FixedPoint& value) {
        return FixedPoint{value.unscaled < 0 ? -value.unscaled : value.unscaled, value.scale};
      },
      [](double value) { return std::abs(value); });
}

/// `direction` is -1 for floor() and 1 for ceil().
template <int direction>
Operand compile_directed_rounding(Builder& builder, const Operands& operands) {
  return compile_type_preserving(
      builder, builder.get_call_name(), require_numeric(builder, operands[0]), 0,
      [](Cursor, const FixedPoint& value) {
        if (value.scale == 0) return value;
        const Int128 unit = get_power_of_ten(value.scale);
        return FixedPoint{value.unscaled / unit +
                          (value.unscaled % unit * direction > 0 ? direction : 0)};
      },
      [](double value) { return direction < 0 ? std::floor(value) : std::ceil(value); });
}

/// Rounds half away from zero to `digit_count` decimal places, which may be negative.
FixedPoint round_fixed_point(Cursor cursor, const FixedPoint& value, int digit_count) {
  if (digit_count >= value.scale) return value;
  const int dropped_count = value.scale - digit_count;
  if (dropped_count > FixedPoint::max_precision) return {};
  auto rounded = rescale({value.unscaled, dropped_count}, 0);
  if (rounded && digit_count < 0) rounded = rescale(*rounded, -digit_count);
  if (!rounded) cursor.reject_row("numeric overflow");
  return {rounded->unscaled, std::max(digit_count, 0)};
}

Operand compile_round(Builder& builder, const Operands& operands) {
  const Operand operand = require_numeric(builder, operands[0]);
  int digit_count = 0;
  if (operands.size() == 2) {
    const Operand count = require_integer(builder, operands[1]);
    if (!count->is_valid_constant())
      builder.reject_call("the number of decimal places must be an integer literal");
    digit_count =
        static_cast<int>(std::clamp<std::int64_t>(count->get_constant<std::int64_t>(), -400, 400));
  }
  return compile_type_preserving(
      builder, std::format("round {}", digit_count), operand,
      std::clamp(digit_count, 0, operand->field.scale),
      [digit_count](Cursor cursor, const FixedPoint& value) {
        return round_fixed_point(cursor, value, digit_count);
      },
      [digit_count, factor = std::pow(10.0, std::abs(digit_count))](double value) {
        const double rounded = digit_count < 0 ? std::round(value / factor) * factor
                                               : std::round(value * factor) / factor;
        if (std::isfinite(rounded)) return rounded;
        return digit_count < 0 && std::isfinite(value) ? 0.0 : value;
      });
}

Operand require_double(Builder& builder, Operand operand) {
  return convert_to(builder, require_numeric(builder, operand), DataType::float64);
}

template <double (*function)(Cursor, double)>
Operand compile_float_function(Builder& builder, const Operands& operands) {
  return builder.add_operation(
      builder.get_call_name(), DataType::float64, {require_double(builder, operands[0])},
      make_kernel<double>([](Cursor cursor, double value) { return function(cursor, value); }));
}

double compute_square_root(Cursor cursor, double value) {
  if (value < 0) cursor.reject_argument(0, "is negative, so it has no square root");
  return std::sqrt(value);
}

double compute_logarithm(Cursor cursor, double value) {
  if (value <= 0) cursor.reject_argument(0, "is not positive, so it has no logarithm");
  return std::log(value);
}

double compute_exponential(Cursor /*cursor*/, double value) { return std::exp(value); }

Operand compile_power(Builder& builder, const Operands& operands) {
  return builder.add_operation(
      "pow", DataType::float64,
      {require_double(builder, operands[0]), require_double(builder, operands[1])},
      make_kernel<double, double>(
          [](Cursor, double base, double exponent) { return std::pow(base, exponent); }));
}

}  // namespace

std::span<const Function> get_math_functions() {
  static constexpr auto functions = std::to_array<Function>({
      {"abs", 1, 1, compile_abs},
      {"round", 1, 2, compile_round},
      {"floor", 1, 1, compile_directed_rounding<-1>},
      {"ceil", 1, 1, compile_directed_rounding<1>},
      {"sqrt", 1, 1, compile_float_function<compute_square_root>},
      {"ln", 1, 1, compile_float_function<compute_logarithm>},
      {"exp", 1, 1, compile_float_function<compute_exponential>},
      {"pow", 2, 2, compile_power},
  });
  return functions;
}

}  // namespace millrace::expression
