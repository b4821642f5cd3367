// The sink of plan::Aggregate and plan::TopK.
#pragma once

#include "millrace/table/bound_plan.hpp"
#include "millrace/table/join.hpp"

namespace millrace::table {

/// Collective: groups the rows of `join`, and writes a row for each group.
void write_groups(Job& job, const BoundPlan& plan, const BoundAggregate& aggregate,
                  ScanOperator& scan, JoinOperator& join);

}  // namespace millrace::table
