#include "millrace/formats/hdf5/hdf5_format.hpp"

#include <algorithm>
#include <filesystem>
#include <format>
#include <ranges>

#include "millrace/formats/columnar_reader.hpp"
#include "millrace/formats/hdf5/column_reader.hpp"
#include "millrace/formats/hdf5/table.hpp"
#include "millrace/io/object_path.hpp"

namespace millrace {
namespace hdf5 {
namespace {

/// Limits a batch's fixed-size data. HyperslabReader limits variable-length strings.
constexpr std::size_t max_input_batch_bytes = 4_MiB;

TableSample make_table_sample(const Table& table) {
  return {.file = table.name, .schema = table.read_schema()};
}

class TableReader final : public ColumnarReader {
 public:
  TableReader(Table table, const InputFile& file, const TableSample& sample,
              const ScanOptions& options)
      : ColumnarReader(file, sample, options),
        table_(std::move(table)),
        column_readers_(table_.columns.size()) {
    const auto count_string_columns = [&](auto&& indexes) {
      return std::ranges::count_if(
          indexes, [&](std::size_t index) { return table_.columns[index].has_variable_length(); });
    };
    has_unprojected_strings_ = count_string_columns(get_active_columns()) <
                               count_string_columns(std::views::iota(0UZ, table_.columns.size()));
  }

  void seek(std::uint64_t begin, std::uint64_t end) override {
    const std::uint64_t chunk_bytes = table_.chunk_row_count * table_.row_bytes;
    const auto get_first_row = [&](std::uint64_t offset) {
      return std::min(round_up(offset, chunk_bytes) / table_.row_bytes, table_.row_count);
    };
    request_.end = get_first_row(begin);
    request_.read_ahead_limit = get_first_row(end);
  }

 private:
  RowRange advance_batch(std::size_t max_row_count) override {
    const std::uint64_t begin = request_.end;
    if (begin >= request_.read_ahead_limit) return {};
    std::size_t row_count =
        std::clamp<std::size_t>(max_input_batch_bytes / table_.row_bytes, 1, max_row_count);
    // Only active columns can shorten a batch. One row shows whether the job reads lines, which
    // activates all columns.
    if (std::exchange(has_unprojected_strings_, false)) row_count = 1;
    request_.begin = begin;
    request_.end = std::min(begin + row_count, request_.read_ahead_limit);
    update_reader_count();
    for (const std::size_t index : get_active_columns())
      if (table_.columns[index].has_variable_length())
        request_.end = get_column_reader(index).prefetch_strings(request_);
    return {begin, request_.end - begin};
  }

  Column read_column(std::size_t index) override {
    update_reader_count();
    ColumnReader& reader = get_column_reader(index);
    const Column column = reader.read_cells(request_);
    if (reader.is_stored_as_numbers()) add_missing_values(reader.get_null_count());
    return column;
  }

  void update_reader_count() {
    request_.reader_count =
        std::clamp<std::size_t>(get_active_columns().size(), 1, table_.hyperslab_count);
  }

  ColumnReader& get_column_reader(std::size_t index) {
    std::unique_ptr<ColumnReader>& reader = column_readers_[index];
    if (!reader) {
      const ColumnSource& column = table_.columns[index];
      reader = std::make_unique<ColumnReader>(
          column, std::format("column {} of {}", column.name, table_.name));
    }
    return *reader;
  }

  Table table_;
  /// Created on first use, so that an unreadable column fails only the jobs that read it.
  std::vector<std::unique_ptr<ColumnReader>> column_readers_;
  /// The rows of the current batch, and the end of the split.
  RowRequest request_;
  bool has_unprojected_strings_ = false;
};

class Hdf5InputFormat final : public InputFormat {
 public:
  std::string_view get_name() const override { return "HDF5"; }
  bool is_text() const override { return false; }
  bool requires_path() const override { return true; }
  std::string_view get_magic_number() const override { return "\x89HDF\r\n"; }

  bool matches_file(std::string_view path) const override {
    if (has_object_suffix(path)) return true;
    std::error_code ignored;
    return (path.ends_with(".h5") || path.ends_with(".hdf5") || path.ends_with(".nc")) &&
           !std::filesystem::is_directory(path, ignored);
  }

  FileExtent measure_file(const InputFile& file, const ByteSource& /*source*/) const override {
    const Table table(file.path);
    const auto is_self_contained = [](const ColumnSource& column) {
      return !column.hyperslab || column.hyperslab->is_self_contained();
    };
    return {.size = table.row_count * table.row_bytes,
            .is_self_contained = std::ranges::all_of(table.columns, is_self_contained)};
  }

  TableSample inspect_file(const InputFile& file, const ByteSource& /*source*/,
                           const TableOptions& /*options*/) const override {
    return make_table_sample(Table(file.path));
  }

  std::unique_ptr<BatchReader> open_reader(const InputFile& file, const ByteSource& /*source*/,
                                           const ScanOptions& options) const override {
    Table table(file.path);
    // A sample with another column count is stale. The caller detects the changed file.
    if (options.sample != nullptr && options.sample->schema.fields.size() == table.columns.size())
      return std::make_unique<TableReader>(std::move(table), file, *options.sample, options);
    const TableSample sample = make_table_sample(table);
    return std::make_unique<TableReader>(std::move(table), file, sample, options);
  }
};

}  // namespace
}  // namespace hdf5

const InputFormat& get_hdf5_input_format() {
  static constexpr hdf5::Hdf5InputFormat format;
  return format;
}

}  // namespace millrace
