#include "millrace/table/declared_column.hpp"

#include "millrace/columnar/cast.hpp"

namespace millrace::table {
namespace {

bool has_declared_type(const Column& column, const Field& field) {
  if (column.type() != field.type) return false;
  if (field.type != DataType::decimal) return true;
  const std::span values = column.get_values<FixedPoint>();
  for (std::size_t row = 0; row < values.size(); ++row)
    if (!column.is_null(row) && values[row].scale != field.scale) return false;
  return true;
}

}  // namespace

Column get_declared_column(SelectedRows& rows, std::size_t column, const Field& field) {
  const Column cells = rows.get_column(column);
  if (has_declared_type(cells, field)) return cells;
  return cast_column(cells, field, rows.get_arena(), [&](std::size_t index) {
    rows.reject_cell(index, column, "is not a valid " + describe_type(field));
  });
}

}  // namespace millrace::table
