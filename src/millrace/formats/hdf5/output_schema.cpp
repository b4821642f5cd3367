#include "millrace/formats/hdf5/output_schema.hpp"

#include <algorithm>
#include <format>
#include <set>

#include "millrace/util/error.hpp"

namespace millrace::hdf5 {
namespace {

/// The bytes that HDF5 stores with each variable-length string.
constexpr std::uint64_t variable_string_overhead = 32;
constexpr std::uint64_t max_fixed_string_size = 64_KiB;

/// Returns the type of a column that has no rows, or only untyped nulls.
DataType choose_default_type(const ColumnHints& hints, std::size_t column_index,
                             const ColumnStatistics& statistics) {
  const DataType declared = get_declared_field(hints, column_index).type;
  if (declared < DataType::number) return declared;
  if (declared != DataType::text && declared != DataType::number) return DataType::string;
  return statistics.choose_default_type(declared);
}

/// Returns the size of a fixed-length string, or 0 if variable-length strings are smaller.
std::size_t choose_string_size(const ColumnStatistics& statistics, std::uint64_t row_count) {
  const bool has_numbers = statistics.string_count != row_count;
  const std::uint64_t size =
      std::max<std::uint64_t>(statistics.max_string_size, has_numbers ? Number::max_text_size : 1);
  const std::uint64_t variable_size =
      statistics.total_string_size + variable_string_overhead * row_count;
  return size <= max_fixed_string_size && size * row_count <= variable_size ? size : 0;
}

/// Sets the fill value of an integer or boolean `column`, and widens it if no value is unused.
void choose_fill_value(OutputColumn& column, const ColumnStatistics& statistics) {
  while (true) {
    if (const auto fill_value = statistics.find_fill_value(column.type)) {
      column.fill_bits = static_cast<std::uint64_t>(*fill_value);
      column.has_fill_value = true;
      return;
    }
    if (column.type == DataType::int64 || column.type == DataType::uint64) {
      throw Error(std::format(
          "the column {} has missing values, and contains every integer that could represent them "
          "in HDF5; write the result as text",
          column.name));
    }
    column.type = static_cast<DataType>(std::to_underlying(column.type) + 1);
  }
}

/// Returns `name` without the bytes that a link name cannot have. The result may be empty.
std::string to_link_name(std::string name) {
  std::ranges::replace(name, '/', '_');
  std::ranges::replace(name, '\0', '_');
  return name == "." ? "" : name;
}

}  // namespace

void merge_statistics(std::vector<ColumnStatistics>& columns,
                      std::span<const ColumnStatistics> other) {
  if (other.empty()) return;
  if (columns.empty()) columns.resize(other.size());
  check_row_widths("HDF5", columns.size(), other.size());
  for (std::size_t index = 0; index < columns.size(); ++index) columns[index].merge(other[index]);
}

std::vector<OutputColumn> choose_output_columns(const OutputContext& context,
                                                std::vector<ColumnStatistics> statistics,
                                                std::uint64_t row_count) {
  const ColumnHints& hints = context.rows.hints;
  const std::vector<std::string> names = get_column_names(context);
  merge_statistics(statistics, std::vector<ColumnStatistics>(names.size()));
  std::vector<OutputColumn> columns(statistics.size());
  std::set<std::string> used_names;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    OutputColumn& column = columns[index];
    const ColumnStatistics& cells = statistics[index];
    column.type = cells.find_common_type().value_or(choose_default_type(hints, index, cells));
    std::string name = index < names.size() ? names[index] : "";
    if (name.empty() && context.header.empty() && columns.size() == 1 &&
        column.type == DataType::string)
      name = "line";
    column.name = make_unique_name(to_link_name(std::move(name)), index, used_names);
    if (cells.has_nulls && column.type < DataType::float32) choose_fill_value(column, cells);
    column.cell_size = column.type == DataType::string
                           ? choose_string_size(cells, row_count)
                           : visit_type(column.type, []<class T> { return sizeof(T); });
    if (index < hints.schema.fields.size())
      column.attributes = hints.schema.fields[index].details->attributes;
  }
  return columns;
}

}  // namespace millrace::hdf5
