// Parses the lines of a TableSample with candidate separators, for dialect detection.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "millrace/formats/table_sample.hpp"
#include "millrace/util/memory.hpp"

namespace millrace {

inline constexpr std::size_t max_sample_rows = 100;

class SampleReader {
 public:
  using Row = TableSample::Row;
  using Rows = std::span<const Row>;
  using Fields = std::vector<std::string_view>;

  /// Borrows `sample`.
  SampleReader(const TableSample& sample, const TableOptions& options)
      : sample_(sample), options_(options), extension_(get_table_extension(sample.file, options)) {}

  /// Accepts a decimal point or a decimal comma.
  static bool is_number(std::string_view field);
  static bool has_byte(Rows lines, char byte);

  /// Infers the quoting, escaping and spacing of `lines`, given their separator.
  Dialect infer_dialect(Rows lines, char separator);
  /// Whether infer_dialect() finds no quoting only because `lines` contain no quote.
  bool is_quoting_unknown(Rows lines, char separator);

  /// Joins the lines of each multi-line row. Omits a last row that the sample truncates, comments
  /// below the first row, and repetitions of the first row.
  std::vector<Row> assemble_rows(Rows lines, Dialect dialect) const;
  /// Returns no fields if the quoting is malformed.
  Fields split_row(const Row& row, Dialect dialect);
  std::vector<Fields> split_rows(Rows rows, Dialect dialect);

  /// Whether `rows` are in R's format: a header that has no field for a first column of row names.
  bool has_row_names(Rows rows, Dialect dialect);

  /// Returns the line number of the first row whose field count differs from the first row's,
  /// ignoring a trailing separator or a row name. If all have one field, returns the first row's.
  std::optional<std::uint64_t> find_uneven_line(Rows lines, Dialect dialect);
  bool splits_evenly(Rows lines, char separator) {
    return !find_uneven_line(lines, infer_dialect(lines, separator));
  }

 protected:
  const TableSample& sample_;
  TableOptions options_;
  TableExtension extension_;

 private:
  /// Whether the output directory's metadata specifies the dialect for `separator`.
  bool is_dialect_recorded(char separator) const;
  bool is_quoted(Rows lines, Dialect dialect);
  bool has_quoting_evidence(Rows lines, Dialect quoted);
  /// Whether backslash escapes make more of `lines` well-formed rows than RFC 4180 does.
  bool detect_backslash_escapes(Rows lines, Dialect dialect);

  Arena scratch_;
};

}  // namespace millrace
