#include "millrace/formats/table_sample.hpp"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <format>
#include <ranges>

#include "millrace/formats/csv/fields.hpp"
#include "millrace/formats/csv/layout_inference.hpp"
#include "millrace/formats/csv/sample_reader.hpp"
#include "millrace/formats/registry.hpp"
#include "millrace/formats/row_batch.hpp"
#include "millrace/io/object_path.hpp"
#include "millrace/io/partition_path.hpp"
#include "millrace/util/error.hpp"
#include "millrace/util/strings.hpp"

namespace millrace {
namespace {

constexpr std::size_t max_example_count = 3;

bool has_field_names(const Schema& schema) {
  return !std::ranges::all_of(schema.fields, &std::string::empty, &Field::name);
}

TableLayout make_explicit_layout(const TableSample& sample, const TableOptions& options) {
  TableLayout layout;
  layout.file = sample.file;
  layout.format = sample.format;
  layout.schema = sample.schema;
  layout.has_explicit_schema = true;
  layout.width = sample.schema.fields.size();
  layout.decimal_separator = options.decimal_separator.value_or(DecimalSeparator::point);
  layout.dialect = {.separator = '\t', .quoted = true};
  if (!has_field_names(sample.schema)) return layout;
  layout.set_header(sample.schema.fields | std::views::transform(&Field::name) |
                    std::ranges::to<ColumnNames>());
  Buffer line;
  for (const std::string& name : layout.header) append_tsv_field(line, name);
  layout.header_line = line.view().substr(0, line.size() - 1);
  return layout;
}

/// Appends the descendants of `parent`, whose reference is `path`.
void append_nested_fields(const Field& parent, const ColumnNames& path, TableLayout& layout) {
  if (parent.nested_kind != NestedKind::structure) return;
  for (const Field& child : parent.details->children) {
    NestedField nested{child, path};
    nested.path.push_back(child.name);
    nested.field.name = join_strings(nested.path, ".");
    layout.nested_fields.push_back(nested);
    append_nested_fields(child, nested.path, layout);
  }
}

TableLayout make_file_layout(const TableSample& sample, std::span<const std::string> columns,
                             const TableOptions& options, const TableLayout* first_layout) {
  TableLayout layout = sample.has_explicit_schema()
                           ? make_explicit_layout(sample, options)
                           : infer_csv_layout(sample, columns, options, first_layout);
  layout.schema.fields.resize(layout.width);
  for (std::size_t i = 0; Field& field : layout.schema.fields) {
    if (i < layout.header.size()) field.name = layout.header[i++];
    field.decimal_separator = layout.decimal_separator;
    if (!std::as_const(field).details->children.empty())
      append_nested_fields(field, {field.name}, layout);
  }
  return layout;
}

bool is_partition_column(const TableSample& sample, std::string_view column) {
  return std::ranges::any_of(sample.partition_columns, [&](const std::string& name) {
    return boost::iequals(name, trim_whitespace(column));
  });
}

ColumnNames exclude_partition_columns(const TableSample& sample,
                                      std::span<const std::string> columns) {
  ColumnNames names(std::from_range, columns);
  std::erase_if(names, [&](const std::string& name) { return is_partition_column(sample, name); });
  return names;
}

void append_partition_columns(const TableSample& sample, TableLayout& layout) {
  const ColumnNames& names = layout.partition_columns = sample.partition_columns;
  layout.first_partition_index = TableLayout::file_column_index - names.size();
  if (!sample.has_listed_partition_columns()) return;
  layout.first_partition_index = std::exchange(layout.width, layout.width + names.size());
  for (const std::string& name : names) layout.schema.fields.push_back({name, DataType::text});
  if (layout.header.empty()) return;
  layout.header.append_range(names);
  layout.set_header(std::move(layout.header));
}

void check_columns_exist(const TableSample& sample, const TableLayout& layout,
                         std::span<const std::string> columns) {
  if (sample.is_empty()) return;
  for (const std::string& column : columns) {
    const std::size_t index = layout.get_column_index(column);
    // A later row of a text file may have more fields than the first.
    if (sample.has_explicit_schema() && index >= layout.width && layout.is_positional(column))
      throw Error(std::format("{} has no column {}; it has {}", sample.file, column, layout.width));
  }
}

std::vector<std::string> read_first_values(const InputFormat& format, const TableSample& sample,
                                           std::string_view column) {
  const InputFile file{.path = sample.file, .name = sample.file};
  try {
    const TableLayout layout = sample.infer_file_layout({}, {});
    const bool is_union = format.get_schema_scope() != SchemaScope::first_file;
    const ScanOptions options{.columns = {std::string(column)},
                              .first_layout = &layout,
                              .sample = is_union ? nullptr : &sample,
                              .schema = is_union ? &sample.schema : nullptr};
    const ByteSource source = make_file_source(std::string(get_file_path(sample.file)));
    const auto reader = format.open_reader(file, source, options);
    reader->seek(0, format.measure_file(file, source).size);
    std::vector<std::string> values;
    for (RowBatch batch; values.size() < max_example_count && batch.read_from(*reader);) {
      for (const auto cell : batch.column(0) | std::views::take(max_example_count - values.size()))
        values.emplace_back(cell);
    }
    return values;
  } catch (const Error&) {
    return {};  // The values are only examples in a warning.
  }
}

}  // namespace

TableLayout TableSample::infer_layout(std::span<const std::string> columns,
                                      const TableOptions& options,
                                      const TableLayout* first_layout) const {
  TableLayout layout =
      make_file_layout(*this, exclude_partition_columns(*this, columns), options, first_layout);
  append_partition_columns(*this, layout);
  check_columns_exist(*this, layout, columns);
  return layout;
}

TableLayout TableSample::infer_file_layout(std::span<const std::string> columns,
                                           const TableOptions& options,
                                           const TableLayout* first_layout) const {
  TableLayout layout = make_file_layout(*this, columns, options, first_layout);
  check_columns_exist(*this, layout, columns);
  return layout;
}

void TableSample::add_partition_columns(std::string_view path) {
  for (PartitionValue& partition : parse_partition_values(path))
    if (!std::ranges::contains(partition_columns, partition.column))
      partition_columns.push_back(std::move(partition.column));
}

void TableSample::resolve_partition_columns(const TableOptions& options, bool is_file_argument) {
  if (partition_columns.empty()) return;
  ColumnNames names = std::exchange(partition_columns, {});
  lists_partition_columns = !is_file_argument && !is_empty();
  try {
    std::erase_if(names, [&](const std::string& name) { return has_column(name, options); });
    // A table without a header cannot show the names.
    lists_partition_columns &=
        has_header({}, options) || (options.has_header.value_or(true) && has_table_extension(file));
  } catch (const Error&) {
    lists_partition_columns &= options.has_header.value_or(true);  // infer_layout() may succeed.
  }
  partition_columns = std::move(names);
}

bool TableSample::has_header(std::span<const std::string> columns,
                             const TableOptions& options) const {
  return has_explicit_schema()
             ? has_field_names(schema)
             : has_csv_header(*this, exclude_partition_columns(*this, columns), options);
}

bool TableSample::has_column(const std::string& name, const TableOptions& options) const {
  if (is_partition_column(*this, name)) return true;
  return has_explicit_schema() ? infer_layout({}, options).find_column(name).has_value()
                               : has_csv_column(*this, name, options);
}

std::vector<std::string> TableSample::get_first_values(const TableLayout& layout,
                                                       std::string_view column) const {
  if (!format.empty()) return read_first_values(get_sample_format(*this), *this, column);
  const std::size_t index = layout.get_column_index(column);
  std::vector<std::string> values;
  SampleReader::Fields fields;
  Arena scratch;
  for (const Row& row : SampleReader(*this, {}).assemble_rows(rows, layout.dialect)) {
    if (row.offset >= layout.data_offset && values.size() < max_example_count &&
        split_fields(row.text, layout.dialect, fields, scratch) && index < fields.size())
      values.emplace_back(trim_whitespace(fields[index]));
  }
  return values;
}

}  // namespace millrace
