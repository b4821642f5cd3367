#include "millrace/table/expression/kernel.hpp"

#include <format>

#include "millrace/columnar/column_buffer.hpp"

namespace millrace::expression {

KernelFrame::KernelFrame(Evaluator& batch_evaluator, const Node& current_node, const RowMask& rows)
    : evaluator(batch_evaluator),
      node(current_node),
      arguments(allocate_array<Column>(evaluator.get_arena(), node.arguments.size())),
      valid_rows(rows),
      decimal_separator(evaluator.get_decimal_separator(node)) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    arguments[i] = evaluator.evaluate_node(*node.arguments[i], rows);
    valid_rows = valid_rows.select_valid(arguments[i]);
  }
}

void KernelFrame::reject_row(std::size_t row, std::string_view reason) const {
  evaluator.reject_row(row, std::format("{} in {}", reason, node.label));
}

}  // namespace millrace::expression
