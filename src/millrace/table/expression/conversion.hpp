// Implicit conversions and CAST. Each function throws a UsageError if the types do not permit it.
#pragma once

#include "millrace/table/expression/builder.hpp"
#include "millrace/util/read_number.hpp"

namespace millrace::expression {

/// The treatment of a value that cannot be converted.
enum class OnInvalid : std::uint8_t { fail, yield_null };

/// Whether cells of `type` are parsed wherever a number or a boolean is expected.
constexpr bool is_untyped(DataType type) { return type == DataType::text; }

constexpr bool is_float_type(DataType type) {
  return type == DataType::float32 || type == DataType::float64;
}

/// As describe_number_error(), with the options that tolerate such a cell in an input file.
std::string describe_cell_error(NumberError error);

/// Returns the node that reads column `index` of each batch.
Operand read_input(Builder& builder, std::size_t index, const Input& input);

Operand convert_to(Builder& builder, Operand operand, const Field& target,
                   OnInvalid on_invalid = OnInvalid::fail);
inline Operand convert_to(Builder& builder, Operand operand, DataType target) {
  return convert_to(builder, operand, make_field(target));
}

/// Returns `operand` as `int64`, `decimal`, `float32`, `float64` or `number`.
Operand require_numeric(Builder& builder, Operand operand);
Operand require_integer(Builder& builder, Operand operand);
Operand require_boolean(Builder& builder, Operand operand);
Operand require_string(Builder& builder, Operand operand);
Operand require_timestamp(Builder& builder, Operand operand);

/// Returns the value of a string constant. `description` is such as "the pattern".
std::string_view require_string_constant(Builder& builder, Operand operand,
                                         std::string_view description);

/// Parses string-like cells as numbers. Other text gives NaN, which no cell parses as.
Operand parse_numbers_leniently(Builder& builder, Operand operand);

/// Returns `operand` as a Column whose validity also marks the empty cells of untyped text.
Operand mark_empty_as_null(Builder& builder, Operand operand);

/// Returns the type that holds two results of require_numeric().
Field get_common_numeric_field(const Field& left, const Field& right);

/// Converts the alternatives of a CASE or of coalesce() to one type.
Operands unify_operands(Builder& builder, const Operands& operands);

}  // namespace millrace::expression
