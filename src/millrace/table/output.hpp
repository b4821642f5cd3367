// The sinks that write a plan's rows without reordering them, and the header of every sink.
#pragma once

#include "millrace/formats/row_writer.hpp"
#include "millrace/table/bound_plan.hpp"
#include "millrace/table/field_evaluator.hpp"
#include "millrace/table/limit.hpp"

namespace millrace::table {

/// Declares the output columns of `plan` to `job`. It must precede write_with_header().
void describe_output(Job& job, const BoundPlan& plan);

void write_header(const BoundPlan& plan, RowWriter& writer);

/// The result borrows `plan`.
inline LimitedOutput describe_limited_output(const BoundPlan& plan) {
  return {.row_limit = plan.limit,
          .schema = plan.copies_lines ? nullptr : &plan.output_schema,
          .write_header = [&plan](RowWriter& writer) { write_header(plan, writer); }};
}

/// Collective: runs `flow`, whose last step writes to a RowWriter, and applies the plan's Limit.
void write_with_header(const auto& flow, const BoundPlan& plan) {
  write_with_limit(flow, describe_limited_output(plan));
}

/// Writes the output columns of the selected rows of `batch`, or their raw lines.
void write_rows(const BoundPlan& plan, const RecordBatch& batch, RowWriter& writer);

/// Writes the rows of an aggregate, after the Project that follows it.
class RowSink {
 public:
  /// `plan` is borrowed.
  explicit RowSink(const BoundPlan& plan);

  /// If false, the rows are written unchanged, so the caller may pass them to the RowWriter itself.
  bool has_projection() const { return plan_.result_plan != nullptr; }

  /// `batch` has the columns of BoundPlan::result_schema.
  void write_batch(const RecordBatch& batch, RowWriter& writer);

 private:
  const BoundPlan& plan_;
  /// For each field of BoundPlan::result_plan that is not computed, its index and its column.
  std::vector<std::pair<std::size_t, std::size_t>> field_columns_;
  std::vector<Column> columns_;
  SelectedRows rows_;
  FieldEvaluator evaluator_;
};

/// Writes a batch of one row. It has less overhead than RowWriter::write_batch().
inline void write_single_row(const RecordBatch& batch, RowWriter& writer) {
  for (const Column& column : batch.columns) writer.write_cell(column, 0);
  writer.end_row();
}

}  // namespace millrace::table
