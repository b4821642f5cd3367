#include "millrace/table/selected_rows.hpp"

#include <format>
#include <numeric>

#include "millrace/columnar/cast.hpp"
#include "millrace/table/expression/conversion.hpp"
#include "millrace/util/strings.hpp"

namespace millrace::table {
namespace {

std::string format_reference(const std::string& reference) {
  return reference == "@1" ? "1" : reference;
}

}  // namespace

SelectedRows::SelectedRows(const BoundTable& table) {
  for (const std::string& column : table.columns) labels_.push_back(format_reference(column));
}

SelectedRows::SelectedRows(const BoundPlan& plan) {
  for (const BoundField& field : plan.fields) {
    labels_.push_back(format_reference(field.reference));
    if (field.table != 0) labels_.back() += " of " + plan.tables[field.table].name;
  }
}

std::span<const std::uint16_t> SelectedRows::get_rows() const {
  static constexpr auto all_rows = [] {
    std::array<std::uint16_t, RecordBatch::max_row_count> rows{};
    std::ranges::iota(rows, std::uint16_t{0});
    return rows;
  }();
  return batch_.selection.value_or(std::span(all_rows).first(batch_.row_count));
}

void SelectedRows::set_selection(const expression::RowMask& rows) {
  if (rows.size() == size()) return;
  std::uint16_t* next = selection_.data();
  rows.for_each_row([&](std::size_t row) { *next++ = static_cast<std::uint16_t>(row); });
  batch_.selection = std::span(selection_.data(), next);
}

Column SelectedRows::get_column(std::size_t column) {
  const Column& cells = batch_.columns[column];
  return batch_.selection ? gather_cells(cells, *batch_.selection, arena_) : cells;
}

Texts SelectedRows::get_texts(std::size_t column) {
  return cast_to_text(get_column(column), arena_);
}

Numbers SelectedRows::get_numbers(std::size_t column, bool is_strict) {
  for (const auto& [parsed_column, numbers] : parsed_numbers_) {
    if (parsed_column == column)
      return batch_.selection ? gather_values(numbers, *batch_.selection, arena_) : numbers;
  }
  const auto handle_error = [&](std::size_t index, NumberError error) {
    if (is_strict || error == NumberError::ambiguous_decimal_separator)
      reject_cell(index, column, expression::describe_cell_error(error));
  };
  return cast_to_numbers(get_column(column), get_decimal_separator(column), arena_,
                         std::cref(handle_error));
}

void SelectedRows::reject_cell(std::size_t index, std::size_t column, std::string_view reason) {
  const std::string_view cell = trim_whitespace(get_texts(column)[index]);
  const std::string message =
      std::format("'{:.60}' in column {} {}", cell, labels_[column], reason);
  if (batch_.locator != nullptr) batch_.locator->reject_row(get_rows()[index], message);
  throw Error(message);
}

}  // namespace millrace::table
