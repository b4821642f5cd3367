#include "millrace/table/expression/conversion.hpp"

#include <algorithm>
#include <format>
#include <limits>

#include "millrace/columnar/cast.hpp"
#include "millrace/columnar/fixed_point.hpp"
#include "millrace/columnar/json_cells.hpp"
#include "millrace/columnar/temporal.hpp"
#include "millrace/table/expression/kernel.hpp"
#include "millrace/util/strings.hpp"

namespace millrace::expression {
namespace {

/// Converts `source`, the values of `operand`, and reports errors only in `rows`.
Column cast_rows(Evaluator& evaluator, const Node& operand, const Column& source, Field target,
                 const RowMask& rows, OnInvalid on_invalid) {
  target.decimal_separator = evaluator.get_decimal_separator(operand);
  const auto handle_error = [&](std::size_t row) {
    if (on_invalid == OnInvalid::yield_null || !rows.contains(row)) return;
    evaluator.reject_value(operand, source, row, "cannot be converted to " + describe_type(target));
  };
  return cast_column(source, target, evaluator.get_arena(), std::cref(handle_error));
}

Column evaluate_input(Evaluator& evaluator, const Node& node, const RowMask& rows) {
  Column column = evaluator.get_batch().columns[*node.input_index];
  if (column.type() == DataType::json) column = decode_json_strings(column, evaluator.get_arena());
  const DataType type = node.get_type();
  if (is_string_like(type) && is_string_like(column.type())) return column;
  if (type != column.type())
    return cast_rows(evaluator, node, column, node.field, rows, OnInvalid::fail);
  if (type != DataType::number) return column;
  // A null Number need not be marked in the validity bitmap.
  const std::span numbers = column.get_values<Number>();
  return evaluator.make_column(type, numbers.data(), rows, rows.select_rows([=](std::size_t row) {
    return !numbers[row].is_null();
  }));
}

/// Selects what parse_numbers() yields for text that is not a number.
enum class NonNumber : std::uint8_t { error, null, nan };

[[gnu::noinline]] Number parse_irregular_number(Cursor cursor, std::string_view cell,
                                                NonNumber non_number) {
  const auto parsed = parse_numeric_cell(cell, cursor.frame.decimal_separator);
  if (parsed) return parsed->is_null() ? cursor.yield_null<Number>() : *parsed;
  if (non_number == NonNumber::null) return cursor.yield_null<Number>();
  if (non_number == NonNumber::nan && parsed.error() != NumberError::ambiguous_decimal_separator)
    return Number(std::numeric_limits<double>::quiet_NaN());
  if (!cursor.frame.node.arguments[0]->is_input())
    cursor.reject_argument(0, describe_number_error(parsed.error()));
  cursor.reject_argument(0, describe_cell_error(parsed.error()));
}

Operand parse_numbers(Builder& builder, Operand operand, NonNumber non_number) {
  const Operand parser = builder.add_operation(
      std::format("parse number {}", std::to_underlying(non_number)), DataType::number, {operand},
      make_kernel<std::string_view>([non_number](Cursor cursor, std::string_view cell) {
        const DecimalSeparator separator = cursor.frame.decimal_separator;
        const Number number = read_number(cell, separator);
        if (is_unambiguous_number(number, separator)) [[likely]]
          return number;
        return parse_irregular_number(cursor, cell, non_number);
      }));
  if (non_number == NonNumber::error && operand->is_input()) builder.add_number_parser(parser);
  return parser;
}

/// A time with an offset is converted to UTC, so that all cells have one type.
Operand parse_timestamps(Builder& builder, Operand operand, OnInvalid on_invalid) {
  return builder.add_operation(
      std::format("parse timestamp {}", std::to_underlying(on_invalid)), DataType::timestamp,
      {operand}, make_kernel<std::string_view>([on_invalid](Cursor cursor, std::string_view cell) {
        cell = trim_whitespace(cell);
        if (const auto timestamp = parse_timestamp(cell)) [[likely]]
          return Timestamp{timestamp->seconds, timestamp->nanoseconds};
        if (on_invalid == OnInvalid::fail && !cell.empty() && !is_missing_marker(cell))
          cursor.reject_argument(0, describe_timestamp_error(cell));
        return cursor.yield_null<Timestamp>();
      }));
}

/// Returns a kernel for a frequent conversion that cannot fail, or an empty one.
Kernel find_widening_kernel(DataType source, const Field& target) {
  using enum DataType;
  const auto converts = [&](DataType from, DataType to) {
    return source == from && target.type == to;
  };
  if (converts(int32, int64))
    return make_kernel<std::int32_t>(
        [](Cursor, std::int32_t value) { return std::int64_t{value}; });
  if (converts(int64, float64))
    return make_kernel<std::int64_t>(
        [](Cursor, std::int64_t value) { return static_cast<double>(value); });
  if (converts(int64, number))
    return make_kernel<std::int64_t>([](Cursor, std::int64_t value) { return Number(value); });
  if (converts(number, float64))
    return make_kernel<Number>([](Cursor, const Number& value) { return value.to_double(); });
  if (converts(decimal, float64))
    return make_kernel<FixedPoint>(
        [](Cursor, const FixedPoint& value) { return to_double(value); });
  if (converts(date, timestamp) && target.details->time_zone.empty())
    return make_kernel<Date>([](Cursor, Date value) { return to_timestamp(value); });
  constexpr int int64_digit_count = 19;
  if (converts(int64, decimal) && target.precision - target.scale >= int64_digit_count) {
    return make_kernel<std::int64_t>([scale = target.scale](Cursor, std::int64_t value) {
      return FixedPoint{value * get_power_of_ten(scale), scale};
    });
  }
  return {};
}

Operand cast_cells(Builder& builder, Operand operand, const Field& target, OnInvalid on_invalid) {
  if (Kernel kernel = find_widening_kernel(operand->get_type(), target))
    return builder.add_operation("widen", target, {operand}, std::move(kernel));
  return builder.add_operation(
      std::format("cast {}", std::to_underlying(on_invalid)), target, {operand},
      [on_invalid](Evaluator& evaluator, const Node& node, const RowMask& rows) {
        const Node& source = *node.arguments.front();
        return cast_rows(evaluator, source, evaluator.evaluate_node(source, rows), node.field, rows,
                         on_invalid);
      });
}

/// The text is DuckDB's, which differs from the canonical text for booleans and integral floats.
Operand convert_to_string(Builder& builder, Operand operand) {
  const DataType type = operand->get_type();
  if (type == DataType::string) return operand;
  if (type == DataType::boolean) {
    return builder.add_operation("print", DataType::string, {operand},
                                 make_kernel<bool>([](Cursor, bool value) {
                                   return std::string_view(value ? "true" : "false");
                                 }));
  }
  if (is_untyped(type)) {
    return builder.add_operation(
        "print", DataType::string, {operand},
        make_kernel<std::string_view>([](Cursor cursor, std::string_view cell) {
          return cell.empty() ? cursor.yield_null<std::string_view>() : cell;
        }));
  }
  const Operand text = cast_cells(builder, operand, make_field(DataType::string), OnInvalid::fail);
  if (!is_float_type(type)) return text;
  return builder.add_operation(
      "append fraction", DataType::string, {text},
      make_kernel<std::string_view>([](Cursor cursor, std::string_view digits) {
        if (!is_integer_literal(digits)) return digits;
        char* const begin = cursor.get_arena().allocate(digits.size() + 2);
        return std::string_view(begin, copy_to_padded(copy_to_padded(begin, digits), ".0"));
      }));
}

bool can_convert(DataType source, DataType target) {
  using enum DataType;
  if (is_string_like(source)) return target != nested;
  if (is_numeric_type(source)) return is_numeric_type(target);
  if (source == timestamp) return is_temporal_type(target);
  return source == target || (source == date && target == timestamp);
}

bool is_within_type(const Field& source, const Field& target) {
  if (source.type != target.type) return false;
  if (source.type == DataType::decimal)
    return source.scale == target.scale && source.precision <= target.precision;
  return !is_temporal_type(source.type) ||
         (source.details->time_zone.empty() == target.details->time_zone.empty() &&
          source.time_unit <= target.time_unit);
}

/// Returns the parameters of the type of `field`, without the properties of a stored column.
Field extract_type(const Field& field) {
  Field type = field;
  type.name.clear();
  type.details->attributes.clear();
  type.details->source_type.clear();
  return type;
}

/// Returns the type that two alternatives share, where `left` is not string-like.
Field merge_alternatives(Builder& builder, const Field& left, Operand right) {
  const DataType type = right->get_type();
  if (is_string_like(type) && right->constant) return left;
  if (left.type == DataType::boolean && (type == left.type || is_untyped(type))) return left;
  if (is_numeric_type(left.type) && left.type != DataType::boolean)
    return get_common_numeric_field(left, require_numeric(builder, right)->field);
  if (is_temporal_type(left.type) && is_string_like(type))
    return left.type == DataType::date ? make_field(DataType::timestamp) : left;
  if (is_temporal_type(left.type) && is_temporal_type(type) &&
      (left.type == DataType::time) == (type == DataType::time)) {
    if (const auto unified = unify_fields(left, right->field)) return extract_type(*unified);
    return left.details->time_zone.empty() ? extract_type(right->field) : left;
  }
  if (describe_type(left) != describe_type(right->field))
    builder.reject_type(right, describe_type(left));
  return left;
}

}  // namespace

std::string describe_cell_error(NumberError error) {
  std::string text(describe_number_error(error));
  if (error == NumberError::not_a_number)
    text += " (--null TEXT reads a marker as missing, and --on-error skip omits the row)";
  return text;
}

Operand read_input(Builder& builder, std::size_t index, const Input& input) {
  Field field = extract_type(input.field);
  if (field.has_only_nulls || field.type == DataType::json) field = make_field(DataType::text);
  if (input.has_variable_type && (is_integer_type(field.type) || is_float_type(field.type)))
    field.type = DataType::number;
  return builder.add_input(index, input, std::move(field), evaluate_input);
}

Operand convert_to(Builder& builder, Operand operand, const Field& target, OnInvalid on_invalid) {
  using enum DataType;
  if (operand->is_untyped_null()) return builder.add_null(target);
  if (is_within_type(operand->field, target)) return operand;
  if (target.type == string) return convert_to_string(builder, operand);
  const DataType source = operand->get_type();
  if (!can_convert(source, target.type))
    builder.reject_type(operand, "a value that converts to " + describe_type(target));
  if (is_string_like(source) && (target.type == timestamp || target.type == date))
    return convert_to(builder, parse_timestamps(builder, operand, on_invalid), target, on_invalid);
  if (is_string_like(source) && (target.type == number || is_float_type(target.type) ||
                                 (is_untyped(source) && is_integer_type(target.type)))) {
    const auto non_number = on_invalid == OnInvalid::fail ? NonNumber::error : NonNumber::null;
    return convert_to(builder, parse_numbers(builder, operand, non_number), target, on_invalid);
  }
  return cast_cells(builder, operand, target, on_invalid);
}

Operand require_numeric(Builder& builder, Operand operand) {
  using enum DataType;
  const DataType type = operand->get_type();
  if (operand->is_untyped_null()) return convert_to(builder, operand, int64);
  if (is_untyped(type) || type == uint64 || (type == string && operand->constant))
    return convert_to(builder, operand, number);
  if (is_integer_type(type)) return convert_to(builder, operand, int64);
  if (!is_numeric_type(type) || type == boolean) builder.reject_type(operand, "a number");
  return operand;
}

Operand require_integer(Builder& builder, Operand operand) {
  const Operand numeric = require_numeric(builder, operand);
  if (is_float_type(numeric->get_type()) || numeric->field.scale != 0)
    builder.reject_type(operand, "an integer");
  return convert_to(builder, numeric, DataType::int64);
}

Operand require_boolean(Builder& builder, Operand operand) {
  const DataType type = operand->get_type();
  if (!is_numeric_type(type) && !is_untyped(type) && !operand->constant)
    builder.reject_type(operand, "a boolean");
  return convert_to(builder, operand, DataType::boolean);
}

Operand require_string(Builder& builder, Operand operand) {
  if (!is_string_like(operand->get_type())) builder.reject_type(operand, "a string");
  return convert_to(builder, operand, DataType::string);
}

Operand require_timestamp(Builder& builder, Operand operand) {
  const DataType type = operand->get_type();
  if (type == DataType::timestamp) return operand;
  if (type != DataType::date && !is_string_like(type))
    builder.reject_type(operand, "a date or a timestamp");
  return convert_to(builder, operand, DataType::timestamp);
}

std::string_view require_string_constant(Builder& builder, Operand operand,
                                         std::string_view description) {
  if (operand->get_type() != DataType::string || !operand->is_valid_constant())
    builder.reject_call(std::format("{} must be a string literal", description));
  return operand->get_constant<std::string_view>();
}

Operand parse_numbers_leniently(Builder& builder, Operand operand) {
  return parse_numbers(builder, operand, NonNumber::nan);
}

Operand mark_empty_as_null(Builder& builder, Operand operand) {
  return is_untyped(operand->get_type()) ? convert_to_string(builder, operand) : operand;
}

Field get_common_numeric_field(const Field& left, const Field& right) {
  using enum DataType;
  const auto has_type = [&](DataType type) { return left.type == type || right.type == type; };
  if (has_type(float64) || (has_type(float32) && has_type(number))) return make_field(float64);
  for (const DataType type : {float32, number})
    if (has_type(type)) return make_field(type);
  if (has_type(decimal)) return make_decimal_field(std::max(left.scale, right.scale));
  return make_field(int64);
}

Operands unify_operands(Builder& builder, const Operands& operands) {
  const auto typed = std::ranges::find_if(
      operands, [](Operand operand) { return !is_string_like(operand->get_type()); });
  Field common = make_field(DataType::string);
  if (typed != operands.end()) {
    common = (*typed)->field;
    if (is_integer_type(common.type)) common = require_numeric(builder, *typed)->field;
    for (const Operand operand : operands) common = merge_alternatives(builder, common, operand);
  }
  Operands unified;
  for (const Operand operand : operands) unified.push_back(convert_to(builder, operand, common));
  return unified;
}

}  // namespace millrace::expression
