// A LogicalPlan whose tables are open and whose column references are resolved.
//
// A *field* is a column of the rows that leave the joins, identified by its index in
// BoundPlan::fields.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "millrace/api/job.hpp"
#include "millrace/table/aggregate_binder.hpp"
#include "millrace/table/join_binder.hpp"
#include "millrace/table/logical_plan.hpp"

namespace millrace::expression {
struct Program;
}

namespace millrace::table {

struct BoundField {
  /// Indexes into BoundPlan::tables and into that table's `columns`.
  std::size_t table = 0;
  std::size_t column = 0;
  /// The reference as it appears in the plan.
  std::string reference{};
  /// The NAME of `EXPR AS NAME`, or empty.
  std::string alias{};
  /// Whether FieldEvaluator computes the field from other fields. If so, `table` and `column` are
  /// 0, and a join need not supply the column.
  bool is_computed = false;
};

struct BoundKeyFilter {
  plan::KeyFilter definition;
  /// An index into the `columns` of the scanned table.
  std::size_t column = 0;
};

struct BoundSortKey {
  std::size_t field = 0;
  plan::SortKey::Collation collation{};
  bool is_descending = false;
};

struct BoundPlan {
  /// The scanned table, followed by the joined tables.
  std::vector<BoundTable> tables;
  std::vector<BoundField> fields;
  /// The declared type and the attributes of each of `fields`.
  Schema field_schema;

  /// These apply to the `columns` of the scanned table. The program is null if there is no filter.
  std::vector<BoundKeyFilter> key_filters;
  std::shared_ptr<const expression::Program> scan_program;
  /// The filters of the fields, and an output for each computed field. Null if there are neither.
  std::shared_ptr<const expression::Program> field_program;
  std::optional<BoundAggregate> aggregate;
  /// The keys and results of `aggregate`, which a Project turns into `output_schema`.
  Schema result_schema;
  /// That Project, as a plan whose only table has `result_schema`. Null if there is none.
  std::shared_ptr<const BoundPlan> result_plan;
  std::vector<BoundSortKey> sort_keys;
  /// The fields of Sort::partition_columns.
  std::vector<std::size_t> sort_partition_fields;
  std::optional<std::uint64_t> limit;

  /// Whether the output rows are the raw lines of a text table. If not, and without an aggregate,
  /// the output columns are the leading fields.
  bool copies_lines = false;
  /// Empty if `copies_lines` is set.
  Schema output_schema;
  /// Whether the names in `output_schema` are written.
  bool has_header = false;
};

/// Collective: opens the joined tables of `plan`, which must be valid, and resolves its references.
/// `source` is the scanned table.
BoundPlan bind_plan(Job& job, const Source& source, const LogicalPlan& plan);

}  // namespace millrace::table
