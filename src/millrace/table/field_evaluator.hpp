// Applies the compiled expressions of a plan to its batches.
#pragma once

#include <optional>
#include <vector>

#include "millrace/table/expression/evaluator.hpp"
#include "millrace/table/selected_rows.hpp"

namespace millrace::table {

/// Deselects the rows that fail a filter of the evaluator's program. Returns the remaining ones.
expression::RowMask filter_rows(expression::Evaluator& evaluator, SelectedRows& rows);

/// Completes the rows that leave the joins.
class FieldEvaluator {
 public:
  /// `plan` is borrowed.
  explicit FieldEvaluator(const BoundPlan& plan);

  /// Applies the filters that follow a join to `rows`, which has a column for each of the plan's
  /// fields, and then replaces the columns of the computed fields.
  void evaluate_fields(SelectedRows& rows);

 private:
  const BoundPlan& plan_;
  std::optional<expression::Evaluator> evaluator_;
  std::vector<std::size_t> computed_fields_;
};

}  // namespace millrace::table
