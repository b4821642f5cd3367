#include "millrace/formats/row_batch.hpp"

#include <format>
#include <utility>

#include "millrace/columnar/cast.hpp"
#include "millrace/columnar/json_cells.hpp"
#include "millrace/formats/input_format.hpp"
#include "millrace/util/error.hpp"
#include "millrace/util/read_number.hpp"

namespace millrace {

bool RowBatch::read_from(BatchReader& reader) {
  const RecordBatch* const batch = reader.read_batch();
  batch_ = batch != nullptr ? *batch : RecordBatch();
  reader_ = &reader;
  lines_ = {};
  for (ColumnCasts& casts : casts_) {
    casts.texts = {};
    casts.numbers = {};
  }
  cast_arena_.clear();
  return batch != nullptr;
}

RowBatch::ColumnCasts& RowBatch::get_casts(std::size_t index) const {
  if (index >= batch_.columns.size()) {
    throw Error(std::format("column index {} is out of range: the job requested {} column(s)",
                            index, batch_.columns.size()));
  }
  casts_.resize(batch_.columns.size());
  return casts_[index];
}

std::span<const std::string_view> RowBatch::format_column(std::size_t index) const {
  auto& texts = get_casts(index).texts;
  if (texts.empty()) texts = cast_to_unquoted_text(batch_.columns[index], cast_arena_);
  return texts;
}

std::span<const Number> RowBatch::numbers(std::size_t index) const {
  auto& numbers = get_casts(index).numbers;
  if (numbers.empty() && is_numeric_type(batch_.columns[index].type()))
    numbers = cast_to_numbers(batch_.columns[index], cast_arena_);
  return numbers;
}

std::span<const Number> RowBatch::parse_numbers(std::size_t index,
                                                std::string_view column_name) const {
  if (const auto typed_numbers = numbers(index); !typed_numbers.empty()) return typed_numbers;
  return cast_to_numbers(batch_.columns[index], decimal_separator(), cast_arena_,
                         [&](std::size_t row, NumberError error) {
                           reject_cell(row, index, column_name, describe_number_error(error));
                         });
}

std::span<const std::string_view> RowBatch::fetch_lines() const {
  return lines_ = reader_->get_lines();
}

void RowBatch::reject(std::size_t row, std::string_view reason) const {
  batch_.locator->reject_row(row, reason);
  std::unreachable();
}

void RowBatch::reject_cell(std::size_t row, std::size_t index, std::string_view column_name,
                           std::string_view predicate) const {
  reject(row, std::format("'{}' in column {} {}", column(index)[row].substr(0, 60), column_name,
                          predicate));
}

}  // namespace millrace
