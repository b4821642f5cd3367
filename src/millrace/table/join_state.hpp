// The parts of a join that are independent of its strategy.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "millrace/columnar/batch_codec.hpp"
#include "millrace/table/batch_flow.hpp"
#include "millrace/table/bound_plan.hpp"
#include "millrace/table/key_matching.hpp"
#include "millrace/table/scan.hpp"

namespace millrace::table {

/// The rules and the counters of the join with one table. The *input* is the scanned table.
struct TableJoin {
  using Type = plan::Join::Type;

  /// Whether an input row yields one row for each match. If not, it yields at most one row.
  bool combines_rows() const { return has_visible_columns(table); }

  bool keeps_input_row(bool has_match) const {
    return has_match ? table.join_type != Type::anti
                     : table.join_type != Type::inner && table.join_type != Type::semi;
  }

  bool keeps_unmatched_table_rows() const { return table.join_type == Type::full; }

  /// The index of `table` in BoundPlan::tables.
  std::size_t table_index;
  const BoundTable& table;
  JoinKeyEncoder key_encoder;
  MatchCounters counters;
};

/// A batch of a joined table, as results of JoinKeyEncoder and BatchEncoder.
struct EncodedTableRows {
  Texts keys;
  /// The table's `columns`.
  Texts rows;
  /// For a full join only: the input columns of a row that has no match, which are null except for
  /// the keys.
  Texts substitute_input_rows;
};

class JoinState {
 public:
  /// `plan` is borrowed.
  JoinState(Job& job, const BoundPlan& plan);

  const BoundPlan& get_plan() const { return plan_; }
  std::span<const TableJoin> get_joins() const { return joins_; }

  /// Records that `input_row_count` input rows have each produced several rows.
  void count_multiplied_rows(std::uint64_t input_row_count) const {
    *multiplied_ += input_row_count;
  }

  /// Returns the selected cells of each input column that is a field, in the order of
  /// list_source_fields(). The result is in the arena of `input`.
  std::span<const Column> get_input_columns(SelectedRows& input) const;
  /// As above, but for `rows` of the batch of `input`, and in `arena`.
  std::span<const Column> gather_input_columns(const SelectedRows& input,
                                               std::span<const std::uint16_t> rows,
                                               Arena& arena) const;

  /// `batch` has get_requested_columns() of the table. The result is valid until the next call.
  EncodedTableRows encode_table_rows(const TableJoin& join, const RecordBatch& batch);

 private:
  struct InputColumn {
    std::size_t field;
    /// In a full join, the index of the key that this column is.
    std::optional<std::size_t> key_index{};
    /// Whether the two sides declare that key with different types.
    bool is_widened = false;
  };

  Column widen_key(const InputColumn& column, const Column& cells, Arena& arena) const;
  Texts encode_substitute_rows(std::span<const Column> keys, std::size_t row_count);

  const BoundPlan& plan_;
  std::vector<TableJoin> joins_;
  /// Null if the plan has no join.
  Counter* multiplied_ = nullptr;
  std::vector<InputColumn> input_columns_;
  Arena arena_;
  BatchEncoder row_encoder_;
  BatchEncoder substitute_encoder_;
};

/// Returns the fields of `plan` that are columns of the table `table_index`.
std::vector<std::size_t> list_source_fields(const BoundPlan& plan, std::size_t table_index);

/// The way in which the rows with equal keys meet.
class JoinStrategy {
 public:
  virtual ~JoinStrategy() = default;

  /// Collective; see JoinOperator::make_flow().
  virtual BatchFlow make_flow(ScanOperator& scan) = 0;
};

}  // namespace millrace::table
