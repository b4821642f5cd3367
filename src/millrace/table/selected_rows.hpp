// The working view of a RecordBatch in an operator.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/columnar/record_batch.hpp"
#include "millrace/table/bound_plan.hpp"
#include "millrace/table/expression/row_mask.hpp"
#include "millrace/util/memory.hpp"

namespace millrace::table {

using Texts = std::span<const std::string_view>;
using Numbers = std::span<const Number>;

/// Narrows the selection vector of a batch, and presents the selected cells as dense arrays. An
/// *index* counts selected rows only. Every array is valid until the next reset().
class SelectedRows {
 public:
  /// For batches of the `columns` of `table`.
  explicit SelectedRows(const BoundTable& table);
  /// For batches of the fields of `plan`.
  explicit SelectedRows(const BoundPlan& plan);

  void reset(const RecordBatch& batch) {
    batch_ = batch;
    parsed_numbers_.clear();
    arena_.clear();
  }

  /// Replaces the columns of the batch. `columns` is borrowed.
  void set_columns(std::span<const Column> columns) { batch_.columns = columns; }
  /// Supplies the values of a string-like column for get_numbers(). `numbers` is borrowed, and is
  /// indexed by row.
  void set_parsed_numbers(std::size_t column, Numbers numbers) {
    parsed_numbers_.emplace_back(column, numbers);
  }

  /// Returns the batch with the current selection.
  const RecordBatch& get_batch() const { return batch_; }
  std::size_t size() const { return batch_.get_selected_count(); }
  Arena& get_arena() { return arena_; }
  /// Returns the description of `column` in error messages.
  const std::string& get_label(std::size_t column) const { return labels_[column]; }

  bool is_numeric(std::size_t column) const {
    return !is_string_like(batch_.columns[column].type());
  }
  DecimalSeparator get_decimal_separator(std::size_t column) const {
    return batch_.schema->fields[column].decimal_separator;
  }

  Column get_column(std::size_t column);
  /// Returns the canonical text.
  Texts get_texts(std::size_t column);
  /// A cell that is not a number fails the job or, unless `is_strict`, is null. A cell with an
  /// ambiguous decimal separator always fails the job.
  Numbers get_numbers(std::size_t column, bool is_strict = true);

  /// Keeps the rows for which `predicate(index)` holds. It does not branch on the result.
  void select_rows(auto predicate) {
    const std::span rows = get_rows();
    std::size_t count = 0;
    for (std::size_t index = 0; index < rows.size(); ++index) {
      selection_[count] = rows[index];
      count += predicate(index) ? 1U : 0U;
    }
    if (count != rows.size()) batch_.selection = std::span(selection_).first(count);
  }

  /// Keeps `rows`, which must all be selected.
  void set_selection(const expression::RowMask& rows);

  /// Returns the row in get_batch() of each index.
  std::span<const std::uint16_t> get_rows() const;

  /// Fails the job with the input position of a cell. `reason` is such as "is not a number".
  [[noreturn]] void reject_cell(std::size_t index, std::size_t column, std::string_view reason);

 private:
  std::vector<std::string> labels_;
  RecordBatch batch_;
  std::array<std::uint16_t, RecordBatch::max_row_count> selection_{};
  std::vector<std::pair<std::size_t, Numbers>> parsed_numbers_;
  Arena arena_;
};

}  // namespace millrace::table
