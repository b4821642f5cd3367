// The sink of plan::Sort.
#pragma once

#include "millrace/table/bound_plan.hpp"
#include "millrace/table/join.hpp"

namespace millrace::table {

/// Collective: whether the files of `source` are sorted as a table, with a header and quoted line
/// breaks, by a plan that has no column reference.
bool is_table_input(const Source& source, const TableOptions& options);

/// Collective: sorts the lines of `source`, and writes up to `row_limit` of them.
void write_sorted_lines(const Source& source, const plan::Sort& sort,
                        std::optional<std::uint64_t> row_limit);

/// Collective: sorts and writes the rows of `join`.
void write_sorted_rows(const BoundPlan& plan, const plan::Sort& sort, ScanOperator& scan,
                       JoinOperator& join);

}  // namespace millrace::table
