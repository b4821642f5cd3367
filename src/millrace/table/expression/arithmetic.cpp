// The operators + - * / // and %. Integer and decimal results are exact, or fail the job.
#include <array>
#include <cmath>
#include <format>

#include "millrace/columnar/fixed_point.hpp"
#include "millrace/table/expression/conversion.hpp"
#include "millrace/table/expression/functions.hpp"
#include "millrace/table/expression/kernel.hpp"

namespace millrace::expression {
namespace {

template <class T>
T require_no_overflow(Cursor cursor, bool has_overflow, const T& result) {
  if (has_overflow) [[unlikely]]
    cursor.reject_row("numeric overflow");
  return result;
}

// Each operator has apply_exact() for int64 and Int128, and apply_float() for float and double.

struct Addition {
  template <class T>
  static T apply_exact(Cursor cursor, T left, T right) {
    return require_no_overflow(cursor, __builtin_add_overflow(left, right, &left), left);
  }
  static auto apply_float(Cursor /*cursor*/, auto left, auto right) { return left + right; }
};

struct Subtraction {
  template <class T>
  static T apply_exact(Cursor cursor, T left, T right) {
    return require_no_overflow(cursor, __builtin_sub_overflow(left, right, &left), left);
  }
  static auto apply_float(Cursor /*cursor*/, auto left, auto right) { return left - right; }
};

struct Multiplication {
  template <class T>
  static T apply_exact(Cursor cursor, T left, T right) {
    return require_no_overflow(cursor, __builtin_mul_overflow(left, right, &left), left);
  }
  static auto apply_float(Cursor /*cursor*/, auto left, auto right) { return left * right; }
};

struct IntegerDivision {
  template <class T>
  static T apply_exact(Cursor cursor, T left, T right) {
    if (right == 0) return cursor.yield_null<T>();
    return right == -1 ? Subtraction::apply_exact(cursor, T{}, left) : left / right;
  }
  template <class T>
  static T apply_float(Cursor cursor, T left, T right) {
    return right == 0 ? cursor.yield_null<T>() : left / right;
  }
};

struct Remainder {
  template <class T>
  static T apply_exact(Cursor cursor, T left, T right) {
    if (right == 0) return cursor.yield_null<T>();
    return right == -1 ? 0 : left % right;
  }
  static auto apply_float(Cursor /*cursor*/, auto left, auto right) {
    return std::fmod(left, right);
  }
};

template <class Operator>
constexpr bool can_yield_null =
    std::is_same_v<Operator, IntegerDivision> || std::is_same_v<Operator, Remainder>;

/// Returns `number`, or a null Number if `Operator` has made the row null.
template <class Operator>
Number apply_validity(Cursor cursor, const Number& number) {
  return can_yield_null<Operator> && !cursor.frame.valid_rows.contains(cursor.row) ? Number()
                                                                                   : number;
}

/// A result has 64 bits, as in SQL, unless an operand already has more.
template <class Operator>
Number apply_to_numbers(Cursor cursor, const Number& left, const Number& right) {
  if (!left.is_integer() || !right.is_integer())
    return Number(Operator::apply_float(cursor, left.to_double(), right.to_double()));
  if (left.is_int64() && right.is_int64()) [[likely]]
    return Number(Operator::apply_exact(cursor, left.int64(), right.int64()));
  const Int128 result = Operator::apply_exact(cursor, left.integer(), right.integer());
  return Number::from_int128(require_no_overflow(cursor, result >> 95 != result >> 127, result));
}

template <class Operator>
FixedPoint apply_to_decimals(Cursor cursor, FixedPoint left, FixedPoint right) {
  constexpr bool is_product = std::is_same_v<Operator, Multiplication>;
  if (!is_product && left.scale != right.scale) [[unlikely]] {
    const int scale = std::max(left.scale, right.scale);
    for (FixedPoint* const value : {&left, &right}) {
      *value = {Multiplication::apply_exact(cursor, value->unscaled,
                                            get_power_of_ten(scale - value->scale)),
                scale};
    }
  }
  constexpr Int128 limit = get_power_of_ten(FixedPoint::max_precision);
  const Int128 result = Operator::apply_exact(cursor, left.unscaled, right.unscaled);
  return {require_no_overflow(cursor, result >= limit || result <= -limit, result),
          is_product ? left.scale + right.scale : left.scale};
}

template <class Operator>
Operand compile_decimal_operation(Builder& builder, std::string name, Operand left, Operand right) {
  constexpr bool is_product = std::is_same_v<Operator, Multiplication>;
  const int scale = is_product ? left->field.scale + right->field.scale
                               : std::max(left->field.scale, right->field.scale);
  if (scale > FixedPoint::max_precision) {
    builder.reject_call(std::format(
        "the product has {} decimal places, which exceeds the limit of {}; cast a factor to DOUBLE",
        scale, FixedPoint::max_precision));
  }
  const auto convert = [&](Operand operand) {
    if (operand->get_type() == DataType::decimal && !operand->constant) return operand;
    return convert_to(builder, operand,
                      make_decimal_field(is_product ? operand->field.scale : scale));
  };
  return builder.add_operation(
      std::move(name), make_decimal_field(scale), {convert(left), convert(right)},
      make_kernel<FixedPoint, FixedPoint>(
          [](Cursor cursor, const FixedPoint& first, const FixedPoint& second) {
            return apply_to_decimals<Operator>(cursor, first, second);
          }));
}

/// Combines a `number` with a decimal. An integer cell gives the double nearest to the exact
/// result, so that `qty * 0.1` is 0.3 for a text cell of 3, as it is for an integer column.
template <class Operator>
Operand compile_mixed_operation(Builder& builder, std::string name, Operand left, Operand right) {
  const bool is_swapped = left->get_type() == DataType::decimal;
  if (is_swapped) std::swap(left, right);
  return builder.add_operation(
      std::move(name) + (is_swapped ? " swapped" : ""), DataType::float64,
      {left, right, convert_to(builder, right, DataType::float64)},
      make_kernel<Number, FixedPoint, double>(
          [is_swapped](Cursor cursor, const Number& number, FixedPoint second, double nearest) {
            if (!number.is_int64() || second.scale > 18) {
              const double value = number.to_double();
              return Operator::apply_float(cursor, is_swapped ? nearest : value,
                                           is_swapped ? value : nearest);
            }
            FixedPoint first{number.int64()};
            if (is_swapped) std::swap(first, second);
            return to_double(apply_to_decimals<Operator>(cursor, first, second));
          }));
}

template <class Operator>
Kernel make_arithmetic_kernel(DataType type) {
  const auto apply_float = [](Cursor cursor, auto left, auto right) {
    return Operator::apply_float(cursor, left, right);
  };
  if (type == DataType::float32) return make_kernel<float, float>(apply_float);
  if (type == DataType::float64) return make_kernel<double, double>(apply_float);
  if (type == DataType::number) {
    return make_kernel<Number, Number>([](Cursor cursor, const Number& left, const Number& right) {
      return apply_validity<Operator>(cursor, apply_to_numbers<Operator>(cursor, left, right));
    });
  }
  return make_kernel<std::int64_t, std::int64_t>(
      [](Cursor cursor, std::int64_t left, std::int64_t right) {
        return Operator::apply_exact(cursor, left, right);
      });
}

/// Whether `operand` is an integer constant that is a `number` because it exceeds 64 bits.
bool is_wide_integer(Operand operand) {
  return operand->get_type() == DataType::number && operand->is_valid_constant() &&
         operand->get_constant<Number>().is_integer();
}

template <class Operator>
Operand compile_arithmetic(Builder& builder, const Operands& operands) {
  const Operand left = require_numeric(builder, operands[0]);
  const Operand right = require_numeric(builder, operands[1]);
  const std::string& name = builder.get_call_name();
  DataType type = get_common_numeric_field(left->field, right->field).type;
  const bool has_decimal =
      left->get_type() == DataType::decimal || right->get_type() == DataType::decimal;
  if (has_decimal && !is_float_type(type)) {
    if constexpr (std::is_same_v<Operator, IntegerDivision>) {
      type = DataType::float64;
    } else {
      return type == DataType::decimal || is_wide_integer(left) || is_wide_integer(right)
                 ? compile_decimal_operation<Operator>(builder, name, left, right)
                 : compile_mixed_operation<Operator>(builder, name, left, right);
    }
  }
  return builder.add_operation(name, type,
                               {convert_to(builder, left, type), convert_to(builder, right, type)},
                               make_arithmetic_kernel<Operator>(type));
}

template <class Operator>
Operand compile_additive(Builder& builder, const Operands& operands) {
  if (operands[0]->get_type() != DataType::date && operands[1]->get_type() != DataType::date)
    return compile_arithmetic<Operator>(builder, operands);
  return compile_date_arithmetic(builder, operands[0], operands[1],
                                 std::is_same_v<Operator, Subtraction>);
}

Operand compile_division(Builder& builder, const Operands& operands) {
  const Operand left = require_numeric(builder, operands[0]);
  const Operand right = require_numeric(builder, operands[1]);
  const bool is_float32 =
      get_common_numeric_field(left->field, right->field).type == DataType::float32;
  const DataType type = is_float32 ? DataType::float32 : DataType::float64;
  const auto divide = [](Cursor, auto dividend, auto divisor) { return dividend / divisor; };
  return builder.add_operation(
      "/", type, {convert_to(builder, left, type), convert_to(builder, right, type)},
      is_float32 ? make_kernel<float, float>(divide) : make_kernel<double, double>(divide));
}

/// Unlike a subtraction from 0, a multiplication inverts the sign of a float zero.
Operand compile_negation(Builder& builder, const Operands& operands) {
  return compile_arithmetic<Multiplication>(builder,
                                            {operands[0], builder.add_constant(std::int64_t{-1})});
}

}  // namespace

std::span<const Function> get_arithmetic_functions() {
  static constexpr auto functions = std::to_array<Function>({
      {"+", 2, 2, compile_additive<Addition>},
      {"-", 2, 2, compile_additive<Subtraction>},
      {"*", 2, 2, compile_arithmetic<Multiplication>},
      {"/", 2, 2, compile_division},
      {"//", 2, 2, compile_arithmetic<IntegerDivision>},
      {"%", 2, 2, compile_arithmetic<Remainder>},
      {"unary -", 1, 1, compile_negation},
      {"unary +", 1, 1,
       [](Builder& builder, const Operands& operands) {
         return require_numeric(builder, operands[0]);
       }},
  });
  return functions;
}

}  // namespace millrace::expression
