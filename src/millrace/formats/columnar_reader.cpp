#include "millrace/formats/columnar_reader.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "millrace/columnar/cast.hpp"
#include "millrace/formats/csv/fields.hpp"
#include "millrace/formats/null_column.hpp"
#include "millrace/formats/row_batch.hpp"
#include "millrace/util/error.hpp"

namespace millrace {
namespace {

/// Returns the index in `file` of the column `index` of `table`, which is a union by name.
std::optional<std::size_t> find_same_column(const TableLayout& table, std::size_t index,
                                            const TableLayout& file) {
  if (index >= table.width) {
    const auto nested = std::ranges::find(
        file.nested_fields, table.nested_fields[index - table.width].path, &NestedField::path);
    if (nested == file.nested_fields.end()) return std::nullopt;
    return file.width + static_cast<std::size_t>(nested - file.nested_fields.begin());
  }
  const std::span table_fields = table.schema.fields;
  const std::string& name = table_fields[index].name;
  if (table.is_unique_name(name) && file.is_unique_name(name) && index < file.width &&
      file.header[index] == name)
    return index;
  auto skipped_count = std::ranges::count(table_fields.first(index), name, &Field::name);
  for (std::size_t i = 0; i < file.width; ++i)
    if (file.schema.fields[i].name == name && skipped_count-- == 0) return i;
  return std::nullopt;
}

}  // namespace

ColumnarReader::ColumnarReader(const InputFile& file, const TableSample& sample,
                               const ScanOptions& options)
    : options_(options),
      layout_(sample.infer_file_layout(options.schema != nullptr ? ColumnNames() : options.columns,
                                       options.table_options)),
      table_layout_(options.schema != nullptr ? *options.first_layout : layout_),
      projected_schema_(table_layout_.project_schema(options.columns)),
      file_name_(file.name),
      file_columns_(layout_.width + layout_.nested_fields.size()),
      projected_columns_(options.columns.size()) {
  if (const auto max_width = options.table_options.width; max_width && layout_.width > *max_width) {
    throw Error(std::format("{} has {} columns, but the table has {}", layout_.file, layout_.width,
                            *max_width));
  }
  for (const std::size_t index : table_layout_.get_column_indexes(options.columns)) {
    const ColumnMapping& mapping = projection_.emplace_back(map_table_column(index));
    if (mapping.index == TableLayout::file_column_index) {
      file_names_.assign(RecordBatch::max_row_count, file_name_);
    } else if (mapping.index) {
      active_columns_.push_back(*mapping.index);
    }
  }
  std::ranges::sort(active_columns_);
  active_columns_.erase(std::ranges::unique(active_columns_).begin(), active_columns_.end());
  batch_.schema = &projected_schema_;
  batch_.columns = projected_columns_;
  batch_.locator = this;
}

const RecordBatch* ColumnarReader::read_batch() {
  constexpr std::uint64_t batches_per_poll = 8;
  if (batch_number_++ % batches_per_poll == 0) options_.poll();
  lines_.clear();
  batch_arena_.clear();
  // get_lines() may be called for any batch, so the limit depends on all columns of the file.
  const RowRange rows =
      advance_batch(RowBatch::get_capacity(std::max(layout_.width, projection_.size())));
  if (rows.row_count == 0) return nullptr;
  first_row_ = rows.first_row;
  batch_.row_count = rows.row_count;
  counters_.line_count += rows.row_count;
  for (std::size_t i = 0; i < projection_.size(); ++i)
    projected_columns_[i] = get_mapped_column(projection_[i]);
  return &batch_;
}

std::optional<std::size_t> ColumnarReader::find_file_column(std::string_view column) const {
  return map_table_column(table_layout_.get_column_index(column)).index;
}

ColumnarReader::ColumnMapping ColumnarReader::map_table_column(std::size_t index) const {
  const Field* const target = table_layout_.find_field(index);
  if (&table_layout_ == &layout_ || target == nullptr) return {index};
  const auto file_index = find_same_column(table_layout_, index, layout_);
  const Field* const source = file_index ? layout_.find_field(*file_index) : nullptr;
  if (source == nullptr || source->has_only_nulls) return {std::nullopt, target};
  return {file_index, describe_type(*source) == describe_type(*target) ? nullptr : target};
}

Column ColumnarReader::get_mapped_column(const ColumnMapping& mapping) {
  if (!mapping.index) return make_null_column(mapping.target->type, batch_.row_count);
  if (mapping.index == TableLayout::file_column_index)
    return {DataType::string, file_names_.data(), batch_.row_count};
  CachedColumn& cached = file_columns_[*mapping.index];
  if (cached.batch_number != batch_number_) cached = {read_column(*mapping.index), batch_number_};
  return mapping.target == nullptr ? cached.column
                                   : cast_column(cached.column, *mapping.target, batch_arena_);
}

void ColumnarReader::resolve_line_columns() {
  const TableLayout& target = options_.first_layout != nullptr ? *options_.first_layout : layout_;
  if (target.width != table_layout_.width ||
      target.dialect.separator != layout_.dialect.separator) {
    throw Error(std::format("the rows of {} cannot follow those of {}, whose layout differs",
                            layout_.file, target.file));
  }
  std::erase_if(active_columns_, [&](std::size_t index) { return index < layout_.width; });
  active_columns_.insert_range(active_columns_.begin(), std::views::iota(0UZ, layout_.width));
  const bool is_same_order = target.header.empty() || target.header == table_layout_.header;
  for (std::size_t i = 0; i < target.width; ++i) {
    line_columns_.push_back(
        map_table_column(is_same_order ? i : table_layout_.get_column_index(target.header[i])));
  }
}

std::span<const std::string_view> ColumnarReader::get_lines() {
  if (!lines_.empty()) return lines_;
  if (line_columns_.empty()) resolve_line_columns();
  std::vector<std::span<const std::string_view>> columns;
  columns.reserve(line_columns_.size());
  for (const ColumnMapping& mapping : line_columns_)
    columns.push_back(cast_to_text(get_mapped_column(mapping), batch_arena_));
  for (std::size_t row = 0; row < batch_.row_count; ++row) {
    line_buffer_.clear();
    for (const auto& cells : columns) append_tsv_field(line_buffer_, cells[row]);
    lines_.push_back(batch_arena_.copy(line_buffer_.view().substr(0, line_buffer_.size() - 1)));
  }
  return lines_;
}

void ColumnarReader::reject_row(std::size_t row, std::string_view reason) const {
  throw Error(std::format("{}, row {}: {}", layout_.file, first_row_ + row + 1, reason));
}

}  // namespace millrace
