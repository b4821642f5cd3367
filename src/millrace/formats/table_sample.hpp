// The result of inspecting a file: its schema, or the first rows to infer a layout from.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "millrace/formats/output_metadata.hpp"
#include "millrace/formats/table_layout.hpp"
#include "millrace/io/byte_source.hpp"

namespace millrace {

/// A value that can be broadcast. Only from_text() and get_first_values() read a file.
struct TableSample {
  struct Row {
    std::string text;
    std::uint64_t offset = 0;
    std::uint64_t line_number = 0;
    /// The line terminators and empty lines up to the next row, which are data inside quotes.
    std::string gap{};
  };

  /// The path, for messages.
  std::string file;
  /// For a text file, one per non-empty line. The middle of a long `#` preamble is omitted.
  std::vector<Row> rows{};
  /// Whether `rows` extends to the end of the file.
  bool is_complete = true;
  /// Known if the file is a part of a Millrace output directory.
  OutputMetadata metadata{};
  /// The columns of a file that declares them. It has no fields for delimited text.
  Schema schema{};
  /// False if later rows or files may have fields that `schema` lacks.
  bool is_schema_complete = true;
  /// The `--format` name of the file's format; empty for delimited text.
  std::string format{};
  /// The columns that `COL=VALUE` directories add.
  std::vector<std::string> partition_columns{};
  /// Whether `partition_columns` are among the table's columns. Otherwise a job can only name them.
  bool lists_partition_columns = true;

  /// Samples the first rows of delimited text.
  static TableSample from_text(const ByteSource& source);

  bool has_explicit_schema() const { return !schema.fields.empty(); }
  /// Whether the table has columns that the raw lines of its files lack.
  bool has_listed_partition_columns() const {
    return lists_partition_columns && !partition_columns.empty();
  }
  /// Whether the file has neither a schema nor a row.
  bool is_empty() const { return rows.empty() && !has_explicit_schema(); }

  /// Returns the layout for a job that reads `columns`; a name among them implies a header. Throws
  /// if a column is missing or the layout is ambiguous. `first_layout` is that of the input's first
  /// file, and decides the header if this file's rows do not.
  TableLayout infer_layout(std::span<const std::string> columns, const TableOptions& options,
                           const TableLayout* first_layout = nullptr) const;

  /// As infer_layout(), without `partition_columns`.
  TableLayout infer_file_layout(std::span<const std::string> columns, const TableOptions& options,
                                const TableLayout* first_layout = nullptr) const;

  /// Adds those `COL=VALUE` directories of a file's `path` to `partition_columns` that it lacks.
  void add_partition_columns(std::string_view path);
  /// Removes the partition columns that the files have too, and sets `lists_partition_columns`.
  /// `is_file_argument` is true if the table is one file that was not found in a directory.
  void resolve_partition_columns(const TableOptions& options, bool is_file_argument);

  /// Whether infer_layout() finds a header. Returns false if that is undecidable.
  bool has_header(std::span<const std::string> columns, const TableOptions& options) const;

  /// Whether the schema, or a candidate header row, contains `name`.
  bool has_column(const std::string& name, const TableOptions& options) const;

  /// Returns up to three values of `column`, for a warning. With an explicit schema they are read
  /// from `file`, and the result is empty if that fails.
  std::vector<std::string> get_first_values(const TableLayout& layout,
                                            std::string_view column) const;
};

}  // namespace millrace
