// Turns a function of one row into the Kernel of a node.
#pragma once

#include <span>
#include <string_view>
#include <utility>

#include "millrace/table/expression/evaluator.hpp"

namespace millrace::expression {

/// The evaluated arguments of a node whose result is null wherever an argument is.
struct KernelFrame {
  KernelFrame(Evaluator& batch_evaluator, const Node& current_node, const RowMask& rows);

  /// Fails the job with `reason`, such as "integer overflow", and the text of the node.
  [[noreturn]] void reject_row(std::size_t row, std::string_view reason) const;

  Evaluator& evaluator;
  const Node& node;
  std::span<Column> arguments;
  RowMask valid_rows;
  DecimalSeparator decimal_separator;
};

/// The row that a function of make_kernel() computes.
struct Cursor {
  /// Makes the result null. The function must return the value of this call.
  template <class T>
  T yield_null() const {
    frame.valid_rows.erase(row);
    return T{};
  }

  [[noreturn]] void reject_row(std::string_view reason) const { frame.reject_row(row, reason); }

  /// Fails the job with the value of an argument. `reason` is such as "is not a number".
  [[noreturn]] void reject_argument(std::size_t index, std::string_view reason) const {
    frame.evaluator.reject_value(*frame.node.arguments[index], frame.arguments[index], row, reason);
  }

  Arena& get_arena() const { return frame.evaluator.get_arena(); }

  KernelFrame& frame;
  std::size_t row;
};

/// Returns a Kernel with `function(Cursor, Arguments...)` inlined in its loop. It skips the rows in
/// which an argument is null.
template <class... Arguments, class Function>
Kernel make_kernel(Function function) {
  return [function](Evaluator& evaluator, const Node& node, const RowMask& rows) {
    using Result = std::invoke_result_t<Function, Cursor, Arguments...>;
    KernelFrame frame(evaluator, node, rows);
    auto* const results =
        static_cast<Result*>(evaluator.allocate_cells(sizeof(Result), frame.valid_rows));
    const auto run_loop = [&](const Cells<Arguments>... cells) {
      frame.valid_rows.for_each_row(
          [&](std::size_t row) { results[row] = function(Cursor{frame, row}, cells[row]...); });
    };
    [&]<std::size_t... indexes>(std::index_sequence<indexes...>) {
      run_loop(Cells<Arguments>(frame.arguments[indexes])...);
    }(std::index_sequence_for<Arguments...>());
    return evaluator.make_column(node.get_type(), results, rows, frame.valid_rows);
  };
}

}  // namespace millrace::expression
