// The entry point for table jobs in C++: a builder of the plans that the `millrace` command runs.
//
//   mr::read_table(job)
//       .filter("quantity > 0")
//       .join({.table = {"stores.csv"}, .left_key = "store"})
//       .group_by({"region"})
//       .aggregate({{mr::Measure::sum, "price", "revenue"}})
//       .write();
//
// table/logical_plan.hpp defines the column references and the supported sequences of operators.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/millrace.hpp"
#include "millrace/table/logical_plan.hpp"

namespace millrace {

class GroupedTable;

/// An immutable LogicalPlan of a job, which must outlive it. Nothing is read until write().
class [[nodiscard]] Table {
 public:
  Table(Job& job, LogicalPlan plan) : job_(&job), plan_(std::move(plan)) {}

  /// Keeps the rows for which `condition`, an SQL expression or `COL OP VALUE`, is true.
  Table filter(std::string_view condition) const {
    return apply(plan::Filter{std::string(condition)});
  }
  Table join(plan::Join join) const { return apply(std::move(join)); }
  /// Each of `columns` is a list of `EXPR [AS NAME]`.
  Table select(ColumnNames columns) const { return apply(plan::Project{std::move(columns)}); }
  Table drop_duplicates() const { return apply(plan::Distinct{}); }

  Table sort_by(std::vector<plan::SortKey> keys, bool is_descending = false) const {
    return apply(plan::Sort{std::move(keys), is_descending});
  }

  Table limit(std::uint64_t row_count) const { return apply(plan::Limit{row_count}); }

  /// With no `columns`, all rows form one group.
  GroupedTable group_by(const ColumnNames& columns) const;

  /// Appends any operator, such as a plan::TopK or a plan::KeyFilter.
  Table apply(plan::Operator node) const {
    Table result = *this;
    result.plan_.operators.push_back(std::move(node));
    return result;
  }

  const LogicalPlan& get_plan() const { return plan_; }

  /// Collective: executes the plan and writes its rows to the job's output.
  void write() const { execute_plan(*job_, plan_); }

 private:
  Job* job_;
  LogicalPlan plan_;
};

/// The result of Table::group_by().
class [[nodiscard]] GroupedTable {
 public:
  GroupedTable(Table table, std::vector<plan::GroupKey> keys)
      : table_(std::move(table)), keys_(std::move(keys)) {}

  Table aggregate(std::vector<plan::AggregateCall> calls) const {
    return table_.apply(plan::Aggregate{keys_, std::move(calls)});
  }

 private:
  Table table_;
  std::vector<plan::GroupKey> keys_;
};

inline GroupedTable Table::group_by(const ColumnNames& columns) const {
  std::vector<plan::GroupKey> keys;
  keys.reserve(columns.size());
  for (const std::string& column : columns) keys.push_back({column});
  return {*this, std::move(keys)};
}

/// Returns the job's input as a table, with the table options of its command line.
inline Table read_table(Job& job) { return {job, {.scan = {.options = job.table_options()}}}; }

/// Returns the table at `path`, which is a file, a directory or a glob.
inline Table read_table(Job& job, std::string path, const TableOptions& options = {}) {
  return {job, {.scan = {std::move(path), options}}};
}

}  // namespace millrace
