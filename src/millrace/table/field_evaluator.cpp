#include "millrace/table/field_evaluator.hpp"

#include "millrace/columnar/column_buffer.hpp"

namespace millrace::table {

expression::RowMask filter_rows(expression::Evaluator& evaluator, SelectedRows& rows) {
  evaluator.begin_batch(rows.get_batch(), rows.get_arena());
  const expression::RowMask selected = evaluator.apply_filters();
  rows.set_selection(selected);
  return selected;
}

FieldEvaluator::FieldEvaluator(const BoundPlan& plan) : plan_(plan) {
  if (plan.field_program) evaluator_.emplace(*plan.field_program);
  for (std::size_t i = 0; i < plan.fields.size(); ++i)
    if (plan.fields[i].is_computed) computed_fields_.push_back(i);
}

void FieldEvaluator::evaluate_fields(SelectedRows& rows) {
  if (!evaluator_) return;
  const expression::RowMask selected = filter_rows(*evaluator_, rows);
  const std::span columns = allocate_array<Column>(rows.get_arena(), plan_.fields.size());
  std::ranges::copy(rows.get_batch().columns, columns.begin());
  for (std::size_t i = 0; i < computed_fields_.size(); ++i)
    columns[computed_fields_[i]] = evaluator_->evaluate_output(i, selected);
  rows.set_columns(columns);
  for (const expression::Operand parser : plan_.field_program->number_parsers) {
    if (const Column* const numbers = evaluator_->find_result(*parser, selected))
      rows.set_parsed_numbers(*parser->input_index, numbers->get_values<Number>());
  }
}

}  // namespace millrace::table
