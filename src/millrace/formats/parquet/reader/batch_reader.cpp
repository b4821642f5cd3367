#include "millrace/formats/parquet/reader/batch_reader.hpp"

#include <algorithm>
#include <bit>
#include <format>

#include "millrace/formats/columnar_reader.hpp"
#include "millrace/formats/parquet/module_loader.hpp"
#include "millrace/formats/parquet/reader/column_reader.hpp"
#include "millrace/formats/parquet/reader/row_group_filter.hpp"
#include "millrace/formats/parquet/reader/row_slices.hpp"

namespace millrace {
namespace {

constexpr std::size_t max_parquet_batch_bytes = 2_MiB;

std::size_t count_null_cells(const Column& column) {
  if (column.get_validity() == nullptr) return 0;
  std::size_t valid_count = 0;
  // The readers clear the bits after the last row.
  for (const std::uint64_t word : std::span(column.get_validity(), (column.size() + 63) / 64))
    valid_count += static_cast<std::size_t>(std::popcount(word));
  return column.size() - valid_count;
}

/// `path` has the names of one of `nodes` and of its descendants through structs.
const ParquetNode* find_node(std::span<const ParquetNode> nodes,
                             std::span<const std::string> path) {
  for (const ParquetNode& node : nodes) {
    if (node.field.name != path.front()) continue;
    if (path.size() == 1) return &node;
    if (node.field.nested_kind != NestedKind::structure) continue;
    if (const ParquetNode* const found = find_node(node.children, path.subspan(1))) return found;
  }
  return nullptr;
}

class ParquetBatchReader final : public ColumnarReader {
 public:
  ParquetBatchReader(std::unique_ptr<ParquetFile> parquet_file, std::uint64_t file_size,
                     const InputFile& file, const TableSample& sample, const ScanOptions& options)
      : ColumnarReader(file, sample, options),
        file_(std::move(parquet_file)),
        scan_options_(options),
        slices_(slice_row_groups(file_->get_row_groups(), file_size)) {
    for (const ParquetNode& node : file_->get_columns()) columns_.push_back({.node = &node});
    for (const NestedField& field : get_layout().nested_fields)
      columns_.push_back({.node = find_node(file_->get_columns(), field.path)});
    for (const ScanPredicate& predicate : options.table_options.predicates) {
      const std::size_t index = find_file_column(predicate.column).value_or(SIZE_MAX);
      if (index < columns_.size() && columns_[index].node->is_leaf())
        predicates_.emplace_back(&predicate, columns_[index].node);
    }
  }

  void seek(std::uint64_t begin, std::uint64_t end) override {
    unread_slices_ = {std::ranges::lower_bound(slices_, begin, {}, &RowSlice::offset),
                      std::ranges::lower_bound(slices_, end, {}, &RowSlice::offset)};
    slice_.end_row = end_row_;
  }

 private:
  struct ColumnState {
    const ParquetNode* node = nullptr;
    /// Opened on first use in each row group, so that other columns are not read.
    std::unique_ptr<ParquetColumnReader> reader{};
    std::uint64_t next_row = 0;
  };

  RowRange advance_batch(std::size_t max_row_count) override {
    if (end_row_ == slice_.end_row && !advance_slice()) return {};
    begin_row_ = end_row_;
    std::size_t row_count = std::min(max_row_count, slice_.end_row - begin_row_);
    const std::span active_columns = get_active_columns();
    // Only active columns can shorten a batch. One row shows whether the job reads lines, which
    // activates all columns.
    if (std::exchange(is_first_batch_, false)) row_count = 1;
    for (const std::size_t index : active_columns) {
      ParquetColumnReader& reader = seek_column(index);
      row_count = call_reader(index, [&] {
        return reader.prepare_rows(row_count, max_parquet_batch_bytes / active_columns.size());
      });
    }
    end_row_ = begin_row_ + row_count;
    return {slice_.first_file_row + begin_row_, row_count};
  }

  Column read_column(std::size_t index) override {
    ParquetColumnReader& reader = seek_column(index);
    const Column column =
        call_reader(index, [&] { return reader.read_rows(end_row_ - begin_row_); });
    columns_[index].next_row = end_row_;
    if (is_numeric_type(column.type())) add_missing_values(count_null_cells(column));
    return column;
  }

  /// Returns false at the end of the split.
  bool advance_slice() {
    while (!unread_slices_.empty()) {
      const RowSlice& next = unread_slices_.front();
      unread_slices_ = unread_slices_.subspan(1);
      if (!may_match_row_group(next.row_group_index)) continue;
      // Consecutive slices of a row group continue with the same readers.
      if (next.row_group_index != slice_.row_group_index || next.begin_row < end_row_)
        for (ColumnState& column : columns_) column = {.node = column.node};
      slice_ = next;
      end_row_ = next.begin_row;
      return true;
    }
    return false;
  }

  bool may_match_row_group(std::size_t row_group_index) const {
    return call_parquet("read", get_layout().file, [&] {
      return std::ranges::all_of(predicates_, [&](const auto& entry) {
        const auto [predicate, leaf] = entry;
        return may_match_statistics(*predicate, *leaf,
                                    file_->get_statistics(row_group_index, leaf->first_leaf_index));
      });
    });
  }

  /// Returns the column's reader, at the first row of the batch.
  ParquetColumnReader& seek_column(std::size_t index) {
    constexpr std::uint64_t rows_per_poll = std::uint64_t{1} << 19;
    ColumnState& column = columns_[index];
    if (!column.reader) {
      const auto open_column = column.node->is_leaf() ? open_scalar_column : open_nested_column;
      column.reader = call_reader(
          index, [&] { return open_column(*file_, slice_.row_group_index, *column.node); });
    }
    while (column.next_row < begin_row_) {
      const std::uint64_t row_count = std::min(begin_row_ - column.next_row, rows_per_poll);
      call_reader(index, [&] { column.reader->skip_rows(row_count); });
      column.next_row += row_count;
      scan_options_.poll();
    }
    return *column.reader;
  }

  /// As call_parquet(), with the column and the row group in the message.
  template <class Function>
  std::invoke_result_t<Function> call_reader(std::size_t index, Function function) const {
    try {
      return function();
    } catch (const std::exception& cause) {
      throw_parquet_error(std::format("read column '{}' in row group {} of",
                                      columns_[index].node->field.name, slice_.row_group_index + 1),
                          get_layout().file, cause);
    }
  }

  std::unique_ptr<ParquetFile> file_;
  const ScanOptions& scan_options_;
  std::vector<RowSlice> slices_;
  /// Indexed like the columns of get_layout().
  std::vector<ColumnState> columns_;
  std::vector<std::pair<const ScanPredicate*, const ParquetNode*>> predicates_;

  std::span<const RowSlice> unread_slices_;
  RowSlice slice_;
  /// The rows of the current batch, within the row group.
  std::uint64_t begin_row_ = 0;
  std::uint64_t end_row_ = 0;
  bool is_first_batch_ = true;
};

}  // namespace

std::unique_ptr<BatchReader> make_parquet_batch_reader(std::unique_ptr<ParquetFile> parquet_file,
                                                       std::uint64_t file_size,
                                                       const InputFile& file,
                                                       const TableSample& sample,
                                                       const ScanOptions& options) {
  return std::make_unique<ParquetBatchReader>(std::move(parquet_file), file_size, file, sample,
                                              options);
}

}  // namespace millrace
