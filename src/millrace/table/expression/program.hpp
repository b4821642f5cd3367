// Compiled expressions: a graph of typed operations in which equal subexpressions are one node.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "millrace/formats/table_options.hpp"
#include "millrace/table/expression/parser.hpp"
#include "millrace/table/expression/row_mask.hpp"
#include "millrace/util/memory.hpp"

namespace millrace::expression {

/// The limit on the nodes of a Program that are not constants. Each takes up to 16 KiB per batch.
inline constexpr std::size_t max_operation_count = 4096;

class Evaluator;
struct Node;

using Operand = const Node*;
using Operands = std::vector<Operand>;

/// Computes `rows` of a node. The result has a cell for each row of the batch. The other cells are
/// well-formed, but their values are unspecified.
using Kernel = std::function<Column(Evaluator&, const Node&, const RowMask& rows)>;

struct Node {
  DataType get_type() const { return field.type; }
  /// Whether it is the literal NULL, which has no type.
  bool is_untyped_null() const { return field.has_only_nulls; }
  bool is_input() const { return input_index && arguments.empty(); }
  bool is_valid_constant() const { return constant && !constant->is_null(0); }
  template <class T>
  const T& get_constant() const {
    return constant->get_values<T>().front();
  }

  /// The index in Program::nodes.
  std::size_t index = 0;
  /// The operation, including any parameter that `kernel` captures.
  std::string name{};
  Field field{};
  Operands arguments{};
  Kernel kernel{};
  /// A Column of one row, if the value is known before the first batch.
  std::optional<Column> constant{};
  /// The first column of the batch that the node reads, directly or through its arguments.
  std::optional<std::size_t> input_index{};
  /// For error messages, such as `column price` or `'price * qty'`.
  std::string label{};
};

/// A column of the batches that a Program reads.
struct Input {
  Field field;
  /// Its name in error messages.
  std::string label{};
  /// Whether a batch can have another numeric type than `field`.
  bool has_variable_type = false;
};

/// A condition on an Input that holds for each row that passes the filters.
struct InputPredicate {
  std::size_t input_index = 0;
  /// It has no `column`.
  ScanPredicate predicate{};
};

struct Program {
  std::deque<Node> nodes;
  /// The storage of the constants.
  Arena arena;
  /// Boolean nodes that all must be true.
  Operands filters;
  Operands outputs;
  std::vector<InputPredicate> predicates;
  /// The nodes that parse an Input as numbers, and fail on any other text.
  Operands number_parsers;
  /// The indexes of the inputs that are required to be numbers outside of any CASE.
  std::vector<std::size_t> numeric_inputs;
};

/// Checks the types of the expressions, whose Syntax::input_index refers to `inputs`, and compiles
/// them. Throws a UsageError with the position of an error.
Program compile_program(std::span<const Input> inputs, std::span<const Expression> filters,
                        std::span<const Expression> outputs);

}  // namespace millrace::expression
