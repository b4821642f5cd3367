// What a scan adds to the reader of every format: partition columns, null markers, and the omission
// of rows whose numeric columns are invalid.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "millrace/formats/input_format.hpp"

namespace millrace {

/// The projection of one table, which may consist of many files. It must outlive its readers.
class TableScan {
 public:
  /// `sample` is borrowed, and describes the table. Of `options`, it sets `first_layout`, `sample`
  /// and `schema` itself. Throws if the table lacks a projected column.
  TableScan(const TableSample& sample, ScanOptions options);
  TableScan(const TableScan&) = delete;
  TableScan& operator=(const TableScan&) = delete;

  /// Returns the options of a format's reader, whose `columns` exclude the partition columns.
  const ScanOptions& get_file_options() const { return file_options_; }

  /// Returns false if a predicate excludes the partition values of `file`.
  bool may_match_file(const InputFile& file) const;

  /// `file_sample` is the file's own sample, or null. It invalidates the previous reader. Throws if
  /// the file's format cannot be combined with the table's.
  std::unique_ptr<BatchReader> open_reader(const InputFile& file, const ByteSource& source,
                                           const TableSample* file_sample);

 private:
  class Reader;

  struct ProjectedColumn {
    bool is_partition = false;
    /// In TableSample::partition_columns, or else in the columns of `file_options_`.
    std::size_t index = 0;
    /// Whether a string that is not a number makes its row malformed.
    bool is_validated = false;
  };

  const TableSample& sample_;
  const InputFormat& format_;
  Schema schema_;
  ColumnNames column_names_;
  std::vector<ProjectedColumn> columns_;
  /// With the index of the column in TableSample::partition_columns.
  std::vector<std::pair<std::size_t, ScanPredicate>> partition_predicates_;
  ScanOptions file_options_;
  TableLayout file_layout_;
};

/// Returns the format in which a scan of the table that `sample` describes reads `file`.
const InputFormat& select_member_format(const TableSample& sample, const InputFile& file,
                                        const TableOptions& options);

}  // namespace millrace
