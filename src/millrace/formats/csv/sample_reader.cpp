#include "millrace/formats/csv/sample_reader.hpp"

#include <algorithm>
#include <format>
#include <ranges>
#include <set>

#include "millrace/formats/csv/fields.hpp"
#include "millrace/formats/csv/header_inference.hpp"
#include "millrace/formats/csv/quotes.hpp"
#include "millrace/util/limits.hpp"
#include "millrace/util/strings.hpp"

namespace millrace {
namespace {

/// Whether two rows have the same field count, ignoring a trailing separator.
bool have_equal_width(const SampleReader::Fields& left, const SampleReader::Fields& right) {
  const auto& [shorter, longer] =
      std::minmax(left, right, [](const auto& a, const auto& b) { return a.size() < b.size(); });
  return shorter.size() == longer.size() ||
         (shorter.size() > 1 && longer.size() == shorter.size() + 1 &&
          trim_whitespace(longer.back()).empty());
}

/// Whether each separator outside quotes is followed by a space, a quote or nothing, and the first
/// by a space.
bool is_spaced(SampleReader::Rows lines, char separator) {
  const std::string& first = lines.front().text;
  const std::size_t index = first.find(separator);
  if (!is_visible_ascii(separator) || index == std::string::npos || first[index + 1] != ' ')
    return false;
  bool is_inside = false;
  for (const SampleReader::Row& line : lines) {
    char previous_byte = '\n';
    for (const char byte : line.text) {
      if (!is_inside && previous_byte == separator && byte != ' ' && byte != '"') return false;
      is_inside ^= byte == '"';
      previous_byte = byte;
    }
  }
  return true;
}

bool starts_with_quote(std::string_view field) { return field.starts_with('"'); }

/// True of every field that R writes, because it quotes all text.
bool is_quoted_or_numeric(std::string_view field) {
  return starts_with_quote(field) || field.empty() || field == "NA" ||
         SampleReader::is_number(field);
}

}  // namespace

bool SampleReader::is_number(std::string_view field) {
  std::string text(trim_whitespace(field));
  std::ranges::replace(text, ',', '.');
  return text.find_first_of("0123456789") != std::string::npos && parse_number<double>(text);
}

bool SampleReader::has_byte(Rows lines, char byte) {
  return std::ranges::any_of(
      lines, [&](const Row& line) { return line.text.find(byte) != std::string::npos; });
}

Dialect SampleReader::infer_dialect(Rows lines, char separator) {
  Dialect dialect{separator, true};
  dialect.separator_suffix = options_.separator_suffix;
  dialect.has_backslash_escapes =
      options_.has_backslash_escapes || detect_backslash_escapes(lines, dialect);
  if (is_dialect_recorded(separator)) {
    dialect.quoted = sample_.metadata.dialect.quoted;
    dialect.is_spaced = sample_.metadata.dialect.is_spaced;
  } else {
    dialect.quoted = is_quoted(lines, dialect);
    dialect.is_spaced = !dialect.has_multibyte_separator() && is_spaced(lines, separator);
  }
  dialect.quoted = options_.quoted.value_or(dialect.quoted || options_.has_backslash_escapes);
  dialect.has_backslash_escapes &= dialect.quoted;
  return dialect;
}

bool SampleReader::detect_backslash_escapes(Rows lines, Dialect dialect) {
  if (std::ranges::none_of(lines, [](const Row& line) { return line.text.contains("\\\""); }))
    return false;
  const auto count_well_formed = [&](bool has_backslash_escapes) {
    dialect.has_backslash_escapes = has_backslash_escapes;
    return std::ranges::count_if(assemble_rows(lines, dialect),
                                 [&](const Row& row) { return !split_row(row, dialect).empty(); });
  };
  return count_well_formed(true) > count_well_formed(false);
}

bool SampleReader::is_quoting_unknown(Rows lines, char separator) {
  return separator == '\t' && !options_.quoted && !options_.has_backslash_escapes &&
         !is_dialect_recorded(separator) && !has_byte(lines, '"') &&
         splits_evenly(lines, separator);
}

std::vector<SampleReader::Row> SampleReader::assemble_rows(Rows lines, Dialect dialect) const {
  std::vector<Row> rows;
  bool is_inside = false;
  for (const Row& line : lines) {
    if (is_inside) {
      rows.back().text += std::exchange(rows.back().gap, line.gap) + line.text;
    } else if (!rows.empty() && (line.text == rows.front().text ||
                                 (options_.allows_comments && has_comment_syntax(line.text)))) {
      continue;
    } else if (rows.size() < max_sample_rows) {
      rows.push_back(line);
    } else {
      break;
    }
    is_inside = dialect.quoted && find_open_quote(line.text, dialect, is_inside);
  }
  if (is_inside && !sample_.is_complete && rows.size() > 1) rows.pop_back();
  return rows;
}

SampleReader::Fields SampleReader::split_row(const Row& row, Dialect dialect) {
  Fields fields;
  if (split_fields(row.text, dialect, fields, scratch_)) return fields;
  if (fields.size() < max_columns) return {};
  throw Error(std::format("{}, line {}: more fields than the limit of {}", sample_.file,
                          row.line_number, max_columns));
}

std::vector<SampleReader::Fields> SampleReader::split_rows(Rows rows, Dialect dialect) {
  std::vector<Fields> table;
  table.reserve(rows.size());
  for (const Row& row : rows) table.push_back(split_row(row, dialect));
  return table;
}

bool SampleReader::has_row_names(Rows rows, Dialect dialect) {
  if (rows.size() < 2) return false;
  const Fields header = split_row(rows.front(), dialect);
  if (header.empty() || split_row(rows[1], dialect).size() != header.size() + 1) return false;
  // Unless the names are quoted, a lone short row is more probably a title or a malformed row.
  const bool is_header_quoted = starts_with_quote(rows.front().text);
  if (!is_header_quoted && (header.size() < 2 || rows.size() < 3)) return false;
  if (!is_header_quoted && !std::ranges::all_of(header, is_text_cell)) return false;

  const std::vector<Fields> table = split_rows(rows.subspan(1), dialect);
  std::set<std::string_view> row_names;
  const auto has_unique_name = [&](const Fields& row) {
    return row.size() == header.size() + 1 && row_names.insert(row.front()).second;
  };
  return std::ranges::all_of(table, has_unique_name) &&
         std::ranges::any_of(table,
                             [](auto& row) { return !trim_whitespace(row.back()).empty(); }) &&
         find_header_evidence(table.front(), std::span(table).subspan(1)) != HeaderEvidence::header;
}

std::optional<std::uint64_t> SampleReader::find_uneven_line(Rows lines, Dialect dialect) {
  const std::vector<Row> rows = assemble_rows(lines, dialect);
  if (has_row_names(rows, dialect)) return std::nullopt;
  const Fields first_row = split_row(rows.front(), dialect);
  for (const Row& row : rows)
    if (!have_equal_width(split_row(row, dialect), first_row)) return row.line_number;
  return first_row.size() > 1 ? std::nullopt : std::optional(rows.front().line_number);
}

bool SampleReader::is_dialect_recorded(char separator) const {
  const OutputMetadata& metadata = sample_.metadata;
  return metadata.is_known && !metadata.is_quoting_unknown &&
         metadata.dialect.separator == separator;
}

/// Text separated by tabs, whitespace or Ctrl-A may have literal quotes, so it requires evidence.
bool SampleReader::is_quoted(Rows lines, Dialect dialect) {
  const char separator = dialect.separator;
  if (separator == Dialect::whitespace && extension_ == TableExtension::log) return false;
  if (separator != '\t' && separator != Dialect::whitespace && separator != '\x01') return true;
  // A one-column CSV file has no comma to identify it.
  if (separator == '\t' && !has_byte(lines, '\t') && extension_ == TableExtension::csv) return true;
  return has_byte(lines, '"') && has_quoting_evidence(lines, dialect);
}

/// Requires that all rows are well-formed with quoting, and that some quotes are unlikely to be
/// literal: they enclose a separator or a line terminator, are doubled, enclose each name in the
/// first row, or enclose all text.
bool SampleReader::has_quoting_evidence(Rows lines, Dialect quoted) {
  Dialect unquoted = quoted;
  unquoted.quoted = false;
  const std::vector<Row> rows = assemble_rows(lines, quoted);
  const bool is_even_if_unquoted = !find_uneven_line(lines, unquoted);
  bool has_evidence = std::ranges::all_of(split_row(rows.front(), unquoted), starts_with_quote);
  bool quotes_all_text = std::ranges::any_of(split_row(rows.back(), unquoted), starts_with_quote);
  for (const Row& row : rows) {
    const std::size_t width = split_row(row, quoted).size();
    if (width == 0) return false;
    const Fields unquoted_fields = split_row(row, unquoted);
    const bool has_line_end = std::ranges::any_of(row.text, is_line_end);
    has_evidence |= has_line_end ? !is_even_if_unquoted : width < unquoted_fields.size();
    has_evidence |= std::ranges::any_of(unquoted_fields, has_doubled_quotes_within_quotes);
    quotes_all_text &=
        !has_line_end &&
        (&row == rows.data() || std::ranges::all_of(unquoted_fields, is_quoted_or_numeric));
  }
  return has_evidence || quotes_all_text;
}

}  // namespace millrace
