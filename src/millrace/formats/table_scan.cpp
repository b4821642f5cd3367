#include "millrace/formats/table_scan.hpp"

#include <algorithm>
#include <array>
#include <format>

#include "millrace/columnar/cast.hpp"
#include "millrace/formats/null_column.hpp"
#include "millrace/formats/registry.hpp"
#include "millrace/formats/scan_predicate.hpp"
#include "millrace/io/partition_path.hpp"
#include "millrace/util/error.hpp"
#include "millrace/util/strings.hpp"

namespace millrace {
namespace {

/// Returns the value in the path of `file` of each partition column; nullopt if it has none.
std::vector<std::optional<std::string>> get_partition_cells(const TableSample& sample,
                                                            const InputFile& file) {
  std::vector<std::optional<std::string>> cells(sample.partition_columns.size());
  for (PartitionValue& partition : parse_partition_values(file.path)) {
    const auto column = std::ranges::find(sample.partition_columns, partition.column);
    if (column == sample.partition_columns.end()) continue;
    cells[static_cast<std::size_t>(column - sample.partition_columns.begin())] =
        std::move(partition.value);
  }
  return cells;
}

Column apply_null_markers(const Column& column, std::span<const std::string> markers,
                          Arena& arena) {
  if (column.type() != DataType::text && column.type() != DataType::string) return column;
  const std::span cells = column.get_values<std::string_view>();
  const auto is_marker = [&](std::string_view cell) {
    return std::ranges::contains(markers,
                                 column.type() == DataType::text ? trim_whitespace(cell) : cell);
  };
  if (std::ranges::none_of(cells, is_marker)) return column;
  const std::span values = allocate_array<std::string_view>(arena, cells.size());
  const std::uint64_t* const validity = build_validity(cells.size(), arena, [&](std::size_t row) {
    const bool is_valid = !column.is_null(row) && !is_marker(cells[row]);
    values[row] = is_valid ? cells[row] : cells[row].substr(0, 0);
    return is_valid;
  });
  return {column.type(), values.data(), values.size(), validity};
}

}  // namespace

class TableScan::Reader final : public BatchReader, private RowLocator {
 public:
  Reader(const TableScan& scan, const InputFile& file, const ByteSource& source,
         std::unique_ptr<BatchReader> file_reader)
      : scan_(scan),
        source_(source),
        file_reader_(std::move(file_reader)),
        schema_(scan.schema_),
        columns_(scan.columns_.size()) {
    for (const auto& value : get_partition_cells(scan.sample_, file)) {
      partitions_.emplace_back(value ? RecordBatch::max_row_count : 0,
                               partition_arena_.copy(value.value_or("")));
    }
  }

  void seek(std::uint64_t begin, std::uint64_t end) override { file_reader_->seek(begin, end); }

  const RecordBatch* read_batch() override {
    do {
      file_batch_ = file_reader_->read_batch();
      if (file_batch_ == nullptr) return nullptr;
      arena_.clear();
      batch_ = {&schema_, columns_, file_batch_->row_count, {}, file_batch_->lines, this};
      for (std::size_t i = 0; i < columns_.size(); ++i) project_column(i);
      omit_invalid_rows();
    } while (batch_.row_count == 0);
    return &batch_;
  }

  std::span<const std::string_view> get_lines() override {
    const std::span lines = file_reader_->get_lines();
    return kept_rows_ ? gather_values(lines, *kept_rows_, arena_) : lines;
  }

  ScanCounters take_counters() override { return file_reader_->take_counters(); }

 private:
  [[noreturn]] void reject_row(std::size_t row, std::string_view reason) const override {
    file_batch_->locator->reject_row(kept_rows_ ? (*kept_rows_)[row] : row, reason);
    std::unreachable();
  }

  void project_column(std::size_t index) {
    const ProjectedColumn& source = scan_.columns_[index];
    Column& column = columns_[index];
    if (source.is_partition) {
      const auto& cells = partitions_[source.index];
      column = cells.empty() ? make_null_column(DataType::text, batch_.row_count)
                             : Column(DataType::text, cells.data(), batch_.row_count);
    } else {
      column = file_batch_->columns[source.index];
      schema_.fields[index].decimal_separator =
          file_batch_->schema->fields[source.index].decimal_separator;
    }
    const auto& markers = scan_.file_options_.table_options.null_markers;
    if (!markers.empty()) column = apply_null_markers(column, markers, arena_);
  }

  void omit_invalid_rows() {
    kept_rows_.reset();
    std::array<bool, RecordBatch::max_row_count> is_invalid{};
    bool has_invalid_rows = false;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (!scan_.columns_[i].is_validated || !is_string_like(columns_[i].type())) continue;
      const auto reject_cell = [&](std::size_t row, NumberError error) {
        const auto offset = file_reader_->get_line_offset(row);
        if (!offset || std::exchange(is_invalid[row], true)) return;
        has_invalid_rows = true;
        scan_.file_options_.reject_line(
            source_, *offset,
            std::format("'{:.60}' in column {} {}", columns_[i].get_values<std::string_view>()[row],
                        scan_.column_names_[i], describe_number_error(error)));
      };
      cast_to_numbers(columns_[i], schema_.fields[i].decimal_separator, arena_, reject_cell);
    }
    if (!has_invalid_rows) return;
    const std::span rows = allocate_array<std::uint16_t>(arena_, batch_.row_count);
    std::size_t kept_count = 0;
    for (std::size_t row = 0; row < rows.size(); ++row)
      if (!is_invalid[row]) rows[kept_count++] = static_cast<std::uint16_t>(row);
    kept_rows_ = rows.first(kept_count);
    batch_.row_count = kept_count;
    for (Column& column : columns_) column = gather_cells(column, *kept_rows_, arena_);
    if (!batch_.lines.empty()) batch_.lines = gather_values(batch_.lines, *kept_rows_, arena_);
  }

  const TableScan& scan_;
  const ByteSource& source_;
  std::unique_ptr<BatchReader> file_reader_;
  Schema schema_;
  Arena partition_arena_;
  /// The cells of each partition column; empty if they are null.
  std::vector<std::vector<std::string_view>> partitions_;

  const RecordBatch* file_batch_ = nullptr;
  /// The rows of `file_batch_` that are in `batch_`, unless all are.
  std::optional<std::span<const std::uint16_t>> kept_rows_;
  std::vector<Column> columns_;
  RecordBatch batch_;
  Arena arena_;
};

TableScan::TableScan(const TableSample& sample, ScanOptions options)
    : sample_(sample),
      format_(get_sample_format(sample)),
      column_names_(std::exchange(options.columns, {})),
      file_options_(std::move(options)) {
  TableOptions& table_options = file_options_.table_options;
  const TableLayout layout = sample.infer_layout(column_names_, table_options);
  schema_ = layout.project_schema(column_names_);
  for (const std::string& name : column_names_) {
    const auto partition = layout.find_partition(layout.get_column_index(name));
    columns_.push_back({partition.has_value(), partition.value_or(file_options_.columns.size()),
                        table_options.error_policy == ErrorPolicy::skip &&
                            std::ranges::contains(table_options.numeric_columns, name)});
    if (!partition) file_options_.columns.push_back(name);
  }
  for (ScanPredicate& predicate : std::exchange(table_options.predicates, {})) {
    if (const auto partition = layout.find_partition(layout.get_column_index(predicate.column))) {
      partition_predicates_.emplace_back(*partition, std::move(predicate));
    } else {
      table_options.predicates.push_back(std::move(predicate));
    }
  }
  if (table_options.width && sample.has_listed_partition_columns())
    *table_options.width -= std::min(*table_options.width, sample.partition_columns.size());
  file_layout_ = sample.infer_file_layout(file_options_.columns, table_options);
  file_options_.first_layout = &file_layout_;
  if (format_.get_schema_scope() != SchemaScope::first_file) file_options_.schema = &sample.schema;
}

bool TableScan::may_match_file(const InputFile& file) const {
  if (partition_predicates_.empty()) return true;
  const auto cells = get_partition_cells(sample_, file);
  return std::ranges::all_of(partition_predicates_, [&](const auto& entry) {
    const auto& cell = cells[entry.first];
    if (!cell) return false;
    const std::array<std::string_view, 2> bounds{*cell, *cell};
    return may_match_bounds(entry.second, {DataType::text, bounds.data(), bounds.size()});
  });
}

std::unique_ptr<BatchReader> TableScan::open_reader(const InputFile& file, const ByteSource& source,
                                                    const TableSample* file_sample) {
  const TableOptions& table_options = file_options_.table_options;
  file_options_.sample = file_options_.schema == nullptr ? file_sample : nullptr;
  auto reader =
      select_member_format(sample_, file, table_options).open_reader(file, source, file_options_);
  const bool is_unchanged = table_options.null_markers.empty() &&
                            std::ranges::none_of(columns_, [](const ProjectedColumn& column) {
                              return column.is_partition || column.is_validated;
                            });
  if (is_unchanged) return reader;
  return std::make_unique<Reader>(*this, file, source, std::move(reader));
}

const InputFormat& select_member_format(const TableSample& sample, const InputFile& file,
                                        const TableOptions& options) {
  const InputFormat& table_format = get_sample_format(sample);
  const InputFormat& format = select_table_format(
      file, options, table_format.is_text() ? table_format : get_default_input_format());
  if (&format == &table_format || (format.get_schema_scope() == SchemaScope::first_file &&
                                   table_format.get_schema_scope() == SchemaScope::first_file))
    return format;
  throw Error(std::format("the files of a table must have one format, but {} is {} and {} is {}",
                          sample.file, table_format.get_name(), file.path, format.get_name()));
}

}  // namespace millrace
