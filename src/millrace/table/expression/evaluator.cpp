#include "millrace/table/expression/evaluator.hpp"

#include <cstring>
#include <format>
#include <utility>

#include "millrace/columnar/cast.hpp"
#include "millrace/util/error.hpp"
#include "millrace/util/strings.hpp"

namespace millrace::expression {

void Evaluator::begin_batch(const RecordBatch& batch, Arena& arena) {
  results_.resize(program_.nodes.size());
  ++batch_number_;
  batch_ = &batch;
  arena_ = &arena;
}

RowMask Evaluator::apply_filters() {
  RowMask rows = RowMask::from_selection(*batch_);
  for (const Operand filter : program_.filters) {
    if (rows.empty()) break;
    rows = select_by_value(evaluate_node(*filter, rows), rows, true);
  }
  return rows;
}

Column Evaluator::evaluate_output(std::size_t index, const RowMask& rows) {
  const Node& node = *program_.outputs[index];
  const Column result = evaluate_node(node, rows);
  if (!node.constant) return result;
  const RowMask valid_rows = rows.select_valid(result);
  void* const cells = allocate_cells(get_storage_size(result.type()), valid_rows);
  copy_cells(result, valid_rows, cells);
  return make_column(result.type(), cells, rows, valid_rows);
}

Column Evaluator::evaluate_node(const Node& node, const RowMask& rows) {
  if (node.constant) return *node.constant;
  if (const Column* const result = find_result(node, rows)) return *result;
  const Column column = node.kernel(*this, node, rows);
  results_[node.index] = {batch_number_, rows, column};
  return column;
}

const Column* Evaluator::find_result(const Node& node, const RowMask& rows) const {
  const Result& result = results_[node.index];
  return result.batch_number == batch_number_ && result.rows.includes(rows) ? &result.column
                                                                            : nullptr;
}

void* Evaluator::allocate_cells(std::size_t cell_size, const RowMask& assigned_rows) const {
  const std::size_t size = cell_size * batch_->row_count;
  void* const cells = allocate_array<FixedPoint>(*arena_, size / sizeof(FixedPoint) + 1).data();
  if (assigned_rows != RowMask::from_count(batch_->row_count)) std::memset(cells, 0, size);
  return cells;
}

Column Evaluator::make_column(DataType type, const void* cells, const RowMask& rows,
                              const RowMask& valid_rows) const {
  if (valid_rows == rows) return {type, cells, batch_->row_count};
  const std::span validity = allocate_array<std::uint64_t>(*arena_, valid_rows.get_words().size());
  std::ranges::copy(valid_rows.get_words(), validity.begin());
  return {type, cells, batch_->row_count, validity.data()};
}

DecimalSeparator Evaluator::get_decimal_separator(const Node& node) const {
  return node.input_index ? batch_->schema->fields[*node.input_index].decimal_separator
                          : DecimalSeparator::point;
}

void Evaluator::reject_row(std::size_t row, std::string_view reason) const {
  if (batch_->locator != nullptr) batch_->locator->reject_row(row, reason);
  throw Error(std::string(reason));
}

void Evaluator::reject_value(const Node& node, const Column& values, std::size_t row,
                             std::string_view reason) const {
  Buffer text;
  append_canonical_text(values, values.size() == 1 ? 0 : row, text);
  reject_row(row, std::format("'{:.60}'{} {}", trim_whitespace(text.view()),
                              node.constant ? "" : " in " + node.label, reason));
}

RowMask select_by_value(const Column& column, const RowMask& rows, bool expected) {
  const Cells<bool> values(column);
  return rows.select_valid(column).select_rows(
      [=](std::size_t row) { return values[row] == expected; });
}

void copy_cells(const Column& source, const RowMask& rows, void* cells) {
  visit_type(source.type(), [&]<class T> {
    const Cells<T> values(source);
    rows.for_each_row([=](std::size_t row) { static_cast<T*>(cells)[row] = values[row]; });
  });
}

std::size_t get_storage_size(DataType type) {
  return visit_type(type, []<class T> { return sizeof(T); });
}

}  // namespace millrace::expression
