// The columns of one file and, for delimited text, the rules by which its lines become rows.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/columnar/schema.hpp"
#include "millrace/formats/table_options.hpp"

namespace millrace {

/// Whether `line` is one or more `#` followed by a space or by the end of the line.
bool has_comment_syntax(std::string_view line);

/// The file extensions that constrain dialect detection.
enum class TableExtension { other, csv, tsv, log };

/// Ignores letter case, a compression suffix and a rotation number, as in `app.log.2.gz`.
TableExtension get_table_extension(std::string_view path);

/// As above, except that `--format csv` or `tsv` overrides the extension.
TableExtension get_table_extension(std::string_view path, const TableOptions& options);

/// Whether `path` is a `.csv` or `.tsv` file.
bool has_table_extension(std::string_view path);

/// Throws if `count` exceeds `max_projected_columns`.
void check_projected_column_count(std::size_t count, std::string_view file);

/// Which lines that start with `#` are skipped among the data rows.
enum class CommentRule {
  none,
  /// Lines with comment syntax and no separator, if the table has several columns.
  without_separator,
  /// All lines with comment syntax, and any other `#` line that has no separator.
  all,
};

/// A field of a struct column at any depth, which a job refers to as `a.b`.
struct NestedField {
  /// Its name is the complete reference.
  Field field;
  /// The name of the column, and then that of each field down to this one.
  std::vector<std::string> path;
};

/// The result of TableSample::infer_layout().
struct TableLayout {
  /// The result of get_column_index() for `@file`.
  static constexpr std::size_t file_column_index = SIZE_MAX;

  std::string file;
  /// As in TableSample.
  std::string format;
  /// One field for each of the `width` columns. The fields of delimited text have the type `text`.
  Schema schema;
  /// All descendants of the columns through structs. The column index of element `i` is `width +
  /// i`.
  std::vector<NestedField> nested_fields;
  /// The columns that `COL=VALUE` directories add, which have consecutive column indexes. They are
  /// the last of the `width` columns, or are far beyond those if a job can only name them.
  std::vector<std::string> partition_columns;
  std::size_t first_partition_index = 0;
  /// Whether the file declares its columns. If so, `dialect` and `header_line` describe the text
  /// that RowBatch::lines() generates, and the other members for text have their defaults.
  bool has_explicit_schema = false;
  /// The number of fields in the schema, the header or the first row; 0 for an empty text file.
  std::size_t width = 0;
  /// The column names; empty if there are none. Assign it with set_header().
  std::vector<std::string> header;
  /// The indexes of `header`, sorted by name without regard to letter case.
  std::vector<std::size_t> name_index;
  DecimalSeparator decimal_separator = DecimalSeparator::point;

  Dialect dialect;
  /// The dialect has no quoting only because the sampled rows contain no quotes.
  bool is_quoting_unknown = false;
  /// The dialect has no quoting although a sampled field starts with a quote.
  bool has_literal_quotes = false;
  /// The dialect has no quoting, but the line `""` is a row with one empty cell.
  bool has_quoted_empty_rows = false;
  CommentRule comment_rule = CommentRule::none;
  /// The header as it appears in the file, so it may start with `# ` or lack a row-name field.
  std::string header_line;
  /// The header has no field for the first column, as R writes it. That column's name is empty.
  bool has_row_names = false;
  /// The header ends with a separator, which `width` does not count as starting a column.
  bool has_trailing_separator = false;
  /// Whether a later line equal to `header_line` is skipped.
  bool skips_repeated_header = false;
  /// Lines that start before this offset are preamble rows or the header.
  std::uint64_t data_offset = 0;
  /// The offset of the first line after the leading comments and the preamble rows.
  std::uint64_t preamble_end = 0;
  /// The number of rows, such as titles, above the header.
  std::size_t preamble_row_count = 0;
  /// The first preamble row is as wide as the header, and no column name confirms the header.
  bool has_ambiguous_title = false;

  void set_header(std::vector<std::string> names);
  /// Whether exactly one column has this name.
  bool is_unique_name(std::string_view name) const;
  /// Whether get_column_index() resolves `column` as a number.
  bool is_positional(std::string_view column) const;

  /// Returns the zero-based index of the column `name`. Case is ignored if no name matches exactly.
  std::optional<std::size_t> find_column(std::string_view name) const;
  /// Returns the zero-based index of `column`, or throws an Error that lists the column names.
  std::size_t get_column_index(std::string_view column) const;
  std::vector<std::size_t> get_column_indexes(std::span<const std::string> columns) const;
  /// Returns the index in `partition_columns` of the column `index`, if it is one of them.
  std::optional<std::size_t> find_partition(std::size_t index) const;
  /// Returns the field of the column `index`, if `schema` or `nested_fields` has it; otherwise
  /// null.
  const Field* find_field(std::size_t index) const;
  /// Returns the fields of `columns`. `@file` is a `string`, and a number beyond `width` is `text`.
  Schema project_schema(std::span<const std::string> columns) const;
  /// Returns one line for the job's summary.
  std::string describe() const;
};

/// Throws if one of `columns` would not have the same meaning in `layout` as in `first`.
void check_layouts_agree(const TableLayout& first, const TableLayout& layout,
                         const ColumnNames& columns);

}  // namespace millrace
