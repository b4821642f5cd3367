// Assembles the columns of the joined tables into batches of a plan's fields.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "millrace/columnar/batch_codec.hpp"
#include "millrace/table/batch_flow.hpp"
#include "millrace/table/field_evaluator.hpp"

namespace millrace::table {

/// It is also the locator of the rows whose position in the input is unknown.
class JoinOutput final : RowLocator {
 public:
  /// `plan` is borrowed.
  explicit JoinOutput(const BoundPlan& plan);

  /// Returns the maximum number of rows per batch.
  std::size_t get_capacity() const { return RowBatch::get_capacity(columns_.size()); }

  /// Applies to the text cells of the table `table_index` in the following batches.
  void set_decimal_separator(std::size_t table_index, DecimalSeparator separator);

  /// For a plan without a join: emits the fields of `input`, with its selection and its lines.
  void emit_projection(const RecordBatch& input, const BatchConsumer& consumer);

  /// Sets the fields of the scanned table to a result of JoinState::get_input_columns().
  void set_input_columns(std::span<const Column> columns);

  /// Sets the fields of the table `table_index` to the leading `rows`, which are results of
  /// BatchEncoder or empty for nulls. Returns their number, which is less than that of `rows` only
  /// if the type of a column changes.
  std::size_t decode_rows(std::size_t table_index, Texts rows);

  /// Emits the first `row_count` rows of the fields.
  void emit_rows(std::size_t row_count, const BatchConsumer& consumer,
                 const RowLocator* locator = nullptr);

  /// For a plan with one join: emits each of `input_rows` with that element of `table_rows`.
  void emit_encoded_rows(Texts input_rows, Texts table_rows, const BatchConsumer& consumer);

 private:
  struct TableFields {
    TableFields(const BoundPlan& plan, std::size_t table_index);

    std::vector<std::size_t> fields;
    /// The columns of the table's encoded rows.
    Schema schema;
    BatchDecoder decoder;
  };

  void emit_batch(RecordBatch batch, const BatchConsumer& consumer);
  [[noreturn]] void reject_row(std::size_t row, std::string_view reason) const override;

  const BoundPlan& plan_;
  std::deque<TableFields> tables_;
  Schema schema_;
  std::vector<Column> columns_;
  SelectedRows rows_;
  FieldEvaluator evaluator_;
};

}  // namespace millrace::table
