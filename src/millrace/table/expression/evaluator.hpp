// Runs a Program on batches, one node at a time.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "millrace/table/expression/program.hpp"

namespace millrace::expression {

/// A node is computed only for the rows that need it, so a filter or a CASE can guard an operation
/// that would fail. A result is reused within its batch for any subset of those rows.
class Evaluator {
 public:
  /// `program` is borrowed.
  explicit Evaluator(const Program& program) : program_(program) {}

  /// Borrows `batch`, and stores its results in `arena`.
  void begin_batch(const RecordBatch& batch, Arena& arena);

  /// Returns the selected rows of the batch that pass all filters.
  RowMask apply_filters();

  /// Returns a Column with a cell for each row of the batch, of which `rows` are computed.
  Column evaluate_output(std::size_t index, const RowMask& rows);

  /// As evaluate_output(), but the result for a constant has one row.
  Column evaluate_node(const Node& node, const RowMask& rows);

  /// Returns the result of `node` if it has been computed for all of `rows`, and otherwise null.
  const Column* find_result(const Node& node, const RowMask& rows) const;

  const RecordBatch& get_batch() const { return *batch_; }
  Arena& get_arena() const { return *arena_; }

  /// Returns storage for a cell per row. The cells outside of `assigned_rows` are zero.
  void* allocate_cells(std::size_t cell_size, const RowMask& assigned_rows) const;

  /// Returns a Column of `cells`, in which the `rows` that are not in `valid_rows` are null.
  Column make_column(DataType type, const void* cells, const RowMask& rows,
                     const RowMask& valid_rows) const;

  /// Returns the decimal separator of the text from which `node` is derived.
  DecimalSeparator get_decimal_separator(const Node& node) const;

  /// Fails the job, with the input position of `row` if that is known.
  [[noreturn]] void reject_row(std::size_t row, std::string_view reason) const;

  /// Fails the job because of the value of `node`. `reason` is such as "is not a number".
  [[noreturn]] void reject_value(const Node& node, const Column& values, std::size_t row,
                                 std::string_view reason) const;

 private:
  struct Result {
    std::uint64_t batch_number = 0;
    RowMask rows;
    Column column;
  };

  const Program& program_;
  /// By Node::index.
  std::vector<Result> results_;
  /// One-based.
  std::uint64_t batch_number_ = 0;
  const RecordBatch* batch_ = nullptr;
  Arena* arena_ = nullptr;
};

/// Indexes a result of Evaluator::evaluate_node() by row, without a branch for constants.
template <class T>
class Cells {
 public:
  explicit Cells(const Column& column)
      : values_(column.get_values<T>().data()), index_mask_(column.size() == 1 ? 0 : SIZE_MAX) {}

  const T& operator[](std::size_t row) const { return values_[row & index_mask_]; }

 private:
  const T* values_;
  std::size_t index_mask_;
};

/// Returns the `rows` in which the boolean `column` is `expected` and not null.
RowMask select_by_value(const Column& column, const RowMask& rows, bool expected);

/// Copies the `rows` of `source`, a result of Evaluator::evaluate_node(), to the array `cells`.
void copy_cells(const Column& source, const RowMask& rows, void* cells);

std::size_t get_storage_size(DataType type);

}  // namespace millrace::expression
