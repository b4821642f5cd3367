// The operator that turns the rows of the scanned table into rows of a plan's fields.
#pragma once

#include <memory>

#include "millrace/table/batch_flow.hpp"
#include "millrace/table/bound_plan.hpp"
#include "millrace/table/scan.hpp"

namespace millrace::table {

class JoinState;
class JoinStrategy;

/// Runs the joins of a plan by either strategy, applies the filters that follow them, and computes
/// the fields. Without a join it keeps the selection and the lines of each batch.
class JoinOperator {
 public:
  /// Collective: builds the hash tables of broadcast joins. `plan` is borrowed.
  JoinOperator(Job& job, const BoundPlan& plan);
  ~JoinOperator();

  /// Collective. The columns of each batch are the plan's fields.
  BatchFlow make_flow(ScanOperator& scan);

  /// Collective, after all rows are joined: warns of each table that no row matched.
  void report_unmatched_tables(const Job& job) const;

 private:
  std::unique_ptr<JoinState> state_;
  std::unique_ptr<JoinStrategy> strategy_;
};

}  // namespace millrace::table
