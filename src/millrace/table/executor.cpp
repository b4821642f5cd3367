// Chooses the physical operators of a LogicalPlan and runs them.
#include <format>

#include "millrace/table/aggregate.hpp"
#include "millrace/table/distinct.hpp"
#include "millrace/table/join.hpp"
#include "millrace/table/output.hpp"
#include "millrace/table/plan_validation.hpp"
#include "millrace/table/sort.hpp"

namespace millrace {
namespace table {
namespace {

/// A sort drops the rows above the header, so it requires certainty about them.
void require_unambiguous_header(const TableLayout& layout) {
  if (!layout.has_ambiguous_title) return;
  throw Error(
      std::format("{}: the first row may be a title or the header; pass --column with a column "
                  "name, or --no-header to sort all rows",
                  layout.file));
}

void write_joined_rows(Job& job, const LogicalPlan& plan, const BoundPlan& bound,
                       ScanOperator& scan, JoinOperator& join) {
  if (bound.aggregate) return write_groups(job, bound, *bound.aggregate, scan, join);
  if (const auto* const sort = find_operator<plan::Sort>(plan))
    return write_sorted_rows(bound, *sort, scan, join);
  const auto batches =
      join.make_flow(scan).map([](SelectedRows& rows, auto& emit) { emit(rows.get_batch()); });
  if (find_operator<plan::Distinct>(plan) != nullptr)
    return DistinctOperator(bound).write_rows(batches);
  write_with_header(batches.map([&](const RecordBatch& batch, RowWriter& writer) {
    write_rows(bound, batch, writer);
  }),
                    bound);
}

void execute_valid_plan(Job& job, const LogicalPlan& plan) {
  const Source source = open_source(job, plan.scan);
  const auto* const sort = find_operator<plan::Sort>(plan);
  const auto* const limit = find_operator<plan::Limit>(plan);
  const auto row_limit = limit != nullptr ? std::optional(limit->count) : std::nullopt;
  const bool has_no_columns =
      plan.operators.size() == (limit != nullptr ? 2 : 1) && sort != nullptr && sort->keys.empty();
  if (has_no_columns && !is_table_input(source, plan.scan.options))
    return write_sorted_lines(source, *sort, row_limit);

  const BoundPlan bound = bind_plan(job, source, plan);
  const TableLayout& layout = bound.tables.front().layout;
  if (sort != nullptr && bound.key_filters.empty()) require_unambiguous_header(layout);
  if (has_no_columns && bound.copies_lines && layout.header.empty() && !layout.dialect.quoted) {
    job.note_table(layout);
    return write_sorted_lines(source, *sort, row_limit);
  }

  describe_output(job, bound);
  ScanOperator scan(job, bound);
  JoinOperator join(job, bound);
  write_joined_rows(job, plan, bound, scan, join);
  scan.report_unmatched_keys(job);
  join.report_unmatched_tables(job);
}

}  // namespace
}  // namespace table

void execute_plan(Job& job, const LogicalPlan& plan) {
  table::validate_plan(plan);
  table::execute_valid_plan(job, plan);
}

}  // namespace millrace
