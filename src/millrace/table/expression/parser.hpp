// The syntax tree of an expression, and its parser. docs/expressions.md defines the language.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/table/expression/lexer.hpp"

namespace millrace::expression {

inline constexpr std::size_t max_expression_size = std::size_t{64} << 10;
/// It bounds the recursion of the parser, the compiler and the evaluator.
inline constexpr std::size_t max_expression_depth = 256;

struct Syntax {
  enum class Kind : std::uint8_t {
    /// `text` is a column reference.
    column,
    number,
    string,
    boolean,
    null,
    /// The unquoted VALUE of `COL OP VALUE`, whose type depends on COL.
    shorthand_value,
    /// `text` is an operator, or the name of a function in lower case.
    call,
    /// `text` is the type. The arguments are the operand, and any precision and scale.
    cast,
    try_cast,
    /// `text` is the unit, and the argument is the count.
    interval,
  };

  /// Calls `visit(Syntax&)` for each column, from left to right.
  template <class Self>
  void for_each_column(this Self& self, auto&& visit) {
    if (self.kind == Kind::column) visit(self);
    for (Self& argument : self.arguments) argument.for_each_column(visit);
  }

  Kind kind = Kind::null;
  std::string text{};
  /// Byte offsets in the expression. `position` is that of the operator.
  std::size_t begin = 0;
  std::size_t end = 0;
  std::size_t position = begin;
  std::vector<Syntax> arguments{};
  std::size_t depth = 1;
  /// For a column, its index in the batches to evaluate. The caller of the parser sets it.
  std::size_t input_index = 0;
};

struct Expression {
  std::string text;
  Syntax root;
};

/// Throws a UsageError with the position of a syntax error.
Expression parse_expression(std::string_view text);

/// As above, for `tokens` that the caller has derived from `text`.
Expression parse_tokens(std::string_view text, std::vector<Token> tokens);

/// Returns "at position N of 'TEXT'", where N is the one-based character at the byte `offset`.
std::string describe_position(std::string_view text, std::size_t offset);

/// Throws a UsageError with `reason` and the position.
[[noreturn]] void reject_expression(std::string_view text, std::size_t offset,
                                    std::string_view reason);

}  // namespace millrace::expression
