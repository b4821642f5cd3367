#include "millrace/table/output.hpp"

#include <ranges>

namespace millrace::table {
namespace {

ColumnNames get_output_names(const BoundPlan& plan) {
  return plan.output_schema.fields | std::views::transform(&Field::name) |
         std::ranges::to<ColumnNames>();
}

}  // namespace

void describe_output(Job& job, const BoundPlan& plan) {
  if (plan.copies_lines) return;
  ColumnHints hints{.has_cells = true, .schema = plan.output_schema};
  if (plan.aggregate) {
    hints.names = get_output_names(plan);
  } else if (!plan.has_header) {
    for (Field& field : hints.schema.fields) field.name.clear();
  }
  job.describe_columns(std::move(hints));
}

void write_header(const BoundPlan& plan, RowWriter& writer) {
  if (plan.copies_lines) {
    const TableLayout& layout = plan.tables.front().layout;
    if (!layout.has_explicit_schema && !layout.header_line.empty())
      writer.copy_row(layout.header_line);
  } else if (plan.has_header && !plan.output_schema.fields.empty()) {
    writer(get_output_names(plan));
  }
}

void write_rows(const BoundPlan& plan, const RecordBatch& batch, RowWriter& writer) {
  if (plan.copies_lines)
    return batch.for_each_row([&](std::size_t row) { writer.copy_row(batch.lines[row]); });
  RecordBatch output = batch;
  output.columns = batch.columns.first(plan.output_schema.fields.size());
  writer.write_batch(output);
}

RowSink::RowSink(const BoundPlan& plan)
    : plan_(plan),
      rows_(plan.result_plan ? *plan.result_plan : plan),
      evaluator_(plan.result_plan ? *plan.result_plan : plan) {
  if (!has_projection()) return;
  const BoundTable& table = plan.result_plan->tables.front();
  for (const BoundField& field : plan.result_plan->fields) {
    if (!field.is_computed) {
      field_columns_.emplace_back(columns_.size(),
                                  table.layout.get_column_index(table.columns[field.column]));
    }
    columns_.emplace_back();
  }
}

void RowSink::write_batch(const RecordBatch& batch, RowWriter& writer) {
  if (!has_projection()) return write_rows(plan_, batch, writer);
  for (const auto& [field, column] : field_columns_) columns_[field] = batch.columns[column];
  RecordBatch projected = batch;
  projected.schema = &plan_.result_plan->field_schema;
  projected.columns = columns_;
  rows_.reset(projected);
  evaluator_.evaluate_fields(rows_);
  write_rows(plan_, rows_.get_batch(), writer);
}

}  // namespace millrace::table
