// The options with which a job reads a table: its column references and its text dialect.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/util/number.hpp"

namespace millrace {

/// Column references: each is a name, a one-based number, or `@file`. A header name takes
/// precedence over a number, except in the form `@3`.
using ColumnNames = std::vector<std::string>;

/// The virtual column whose value is the name of the row's file.
inline constexpr std::string_view file_column = "@file";

/// Returns the number in `3` or `@3`.
std::optional<std::size_t> parse_column_number(std::string_view column);

/// Whether `column` is neither a number nor `@file`, and so requires a header.
bool is_column_name(std::string_view column);

/// The rules by which the lines of a text table are split into fields.
struct Dialect {
  /// The value of `separator` that means any run of whitespace.
  static constexpr char whitespace = '\0';
  static constexpr std::size_t max_separator_size = 12;

  char separator = '\t';
  /// Whether a field may be enclosed in double quotes, with inner quotes doubled.
  bool quoted = false;
  /// Whether a space after a separator is part of the separator, as in `a, b, c`.
  bool is_spaced = false;
  /// Whether `\"` and `\\` inside quotes are a quote and a backslash.
  bool has_backslash_escapes = false;
  /// The bytes of a multi-byte separator that follow `separator`, terminated by NUL.
  std::array<char, max_separator_size> separator_suffix{};

  bool has_multibyte_separator() const { return separator_suffix.front() != '\0'; }
  /// Returns the bytes to write between two fields.
  std::string get_separator_text() const;

  bool operator==(const Dialect&) const = default;
};

/// Parses `tab`, `comma`, `semicolon`, `bar`, `colon`, `space`, `blank`, `ctrl-a` or one byte.
std::optional<char> parse_separator(std::string_view name);

/// A condition `column OP literal` that every row of the job's result meets. It is a hint with
/// which a scan skips row groups and directories; the job must still filter the rows.
struct ScanPredicate {
  enum class Comparison { equal, not_equal, less, less_equal, greater, greater_equal };

  /// `number` or, if that is null, `text`: a string, or the spelling of a date or timestamp.
  struct Literal {
    Number number{};
    std::string text{};
  };

  std::string column;
  Comparison comparison = Comparison::equal;
  /// The condition holds if it does for any of these, as in `IN`. It never holds for a null cell.
  std::vector<Literal> literals{};
};

/// What a scan does with a malformed row of a text format.
enum class ErrorPolicy { fail, skip };

/// Explicit settings for reading a table. Whatever is unset is inferred from the first rows.
struct TableOptions {
  std::optional<bool> has_header{};
  std::optional<char> separator{};
  std::optional<bool> quoted{};
  /// If set, a row with more fields than this is an error. For callers that read every column.
  std::optional<std::size_t> width{};
  std::optional<DecimalSeparator> decimal_separator = std::nullopt;
  /// As in Dialect: the bytes of a multi-byte separator that follow `separator`.
  decltype(Dialect::separator_suffix) separator_suffix{};
  /// If false, backslash escapes are detected from the first rows.
  bool has_backslash_escapes = false;
  bool allows_comments = true;

  /// `--format`. If empty, the format follows from the magic number or else the extension.
  std::string format{};
  /// `--pattern`: an RE2 expression. Each line is a row, and each named group a column.
  std::string pattern{};
  /// `--null`: the strings that are read as null.
  std::vector<std::string> null_markers{};
  /// `--on-error`.
  ErrorPolicy error_policy = ErrorPolicy::fail;
  /// `--rejects`: the file that lists the skipped rows, if it is not empty.
  std::string rejects_path{};
  /// The columns that the job reads as numbers. With ErrorPolicy::skip, a row is malformed if one
  /// of them has a string that is neither a number nor a missing value.
  ColumnNames numeric_columns{};
  /// A conjunction.
  std::vector<ScanPredicate> predicates{};
};

}  // namespace millrace
