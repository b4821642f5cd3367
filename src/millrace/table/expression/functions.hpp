// The operators and functions of the expression language.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "millrace/table/expression/builder.hpp"

namespace millrace::expression {

struct Function {
  static constexpr std::size_t variadic = SIZE_MAX;

  /// As in Syntax::text.
  std::string_view name;
  std::size_t min_argument_count;
  std::size_t max_argument_count;
  /// Checks the types of the arguments, and adds the nodes that compute the result.
  Operand (*compile)(Builder&, const Operands&);
  /// If false, the result is null wherever an argument is, and `compile` gets no untyped NULL.
  bool accepts_null = false;
};

/// Returns null if there is no such function.
const Function* find_function(std::string_view name);

/// Each of these is defined in the file of its name.
std::span<const Function> get_arithmetic_functions();
std::span<const Function> get_comparison_functions();
std::span<const Function> get_logic_functions();
std::span<const Function> get_math_functions();
std::span<const Function> get_pattern_functions();
std::span<const Function> get_string_functions();
std::span<const Function> get_time_functions();

// The operations that other operations are built from.

/// `name` is `=`, `!=`, `<`, `<=`, `>` or `>=`.
Operand compile_comparison(Builder& builder, std::string_view name, Operand left, Operand right);
/// Adds the conjuncts of `filter` to the `filters` of `program`, and to its `predicates` if they
/// compare an input with constants.
void add_filter(Program& program, Operand filter);
Operand compile_and(Builder& builder, const Operands& operands);
Operand compile_or(Builder& builder, const Operands& operands);
Operand compile_coalesce(Builder& builder, const Operands& operands);
Operand compile_lower(Builder& builder, const Operands& operands);
/// Compiles `+` or `-` with a date among the operands.
Operand compile_date_arithmetic(Builder& builder, Operand left, Operand right, bool is_subtraction);
Operand compile_interval_addition(Builder& builder, Operand timestamp, Operand count,
                                  std::string_view unit, bool is_subtraction);

}  // namespace millrace::expression
