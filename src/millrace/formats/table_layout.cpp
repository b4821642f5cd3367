#include "millrace/formats/table_layout.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <filesystem>
#include <format>
#include <ranges>

#include "millrace/formats/csv/fields.hpp"
#include "millrace/util/error.hpp"
#include "millrace/util/limits.hpp"
#include "millrace/util/strings.hpp"

namespace millrace {
namespace {

bool is_less_ignoring_case(std::string_view left, std::string_view right) {
  const auto to_lower = [](char byte) { return byte >= 'A' && byte <= 'Z' ? byte | 0x20 : +byte; };
  return std::ranges::lexicographical_compare(left, right, {}, to_lower, to_lower);
}

auto make_name_projection(const TableLayout& layout) {
  return [&layout](std::size_t index) { return std::string_view(layout.header[index]); };
}

/// The ascending indexes of the columns named `name` in any letter case.
std::span<const std::size_t> find_ignoring_case(const TableLayout& layout, std::string_view name) {
  return std::ranges::equal_range(layout.name_index, name, is_less_ignoring_case,
                                  make_name_projection(layout));
}

/// Returns the index of the only element of `items` whose name is `name`, ignoring case unless one
/// matches exactly.
std::optional<std::size_t> find_named_item(const auto& items, std::string_view name,
                                           auto get_name) {
  std::optional<std::size_t> found;
  std::size_t match_count = 0;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (get_name(items[i]) == name) return i;
    if (boost::iequals(get_name(items[i]), name) && ++match_count == 1) found = i;
  }
  return match_count == 1 ? found : std::nullopt;
}

/// Finds a column that is not in the header.
std::optional<std::size_t> find_unlisted_column(const TableLayout& layout, std::string_view name) {
  if (const auto index = find_named_item(layout.partition_columns, name, std::identity()))
    return layout.first_partition_index + *index;
  const auto get_name = [](const NestedField& nested) -> auto& { return nested.field.name; };
  return find_named_item(layout.nested_fields, name, get_name).transform([&](std::size_t index) {
    return layout.width + index;
  });
}

std::string_view trim_comment_prefix(std::string_view name) {
  return name.substr(std::min(name.find_first_not_of("# "), name.size()));
}

}  // namespace

std::optional<std::size_t> parse_column_number(std::string_view column) {
  return parse_number<std::size_t>(column.substr(column.starts_with('@') ? 1 : 0));
}

bool is_column_name(std::string_view column) {
  return column != file_column && !parse_column_number(column);
}

bool has_comment_syntax(std::string_view line) {
  const std::size_t end = line.find_first_not_of('#');
  return line.starts_with('#') && (end == std::string_view::npos || line[end] == ' ');
}

TableExtension get_table_extension(std::string_view path) {
  static constexpr auto compression_suffixes = std::to_array<std::string_view>(
      {".gz", ".bgz", ".bz2", ".xz", ".lzma", ".zst", ".lz4", ".zz", ".deflate", ".snappy"});
  std::filesystem::path name = boost::to_lower_copy(std::string(path));
  for (;; name = name.stem()) {
    const std::string extension = name.extension();
    if (extension == ".csv") return TableExtension::csv;
    if (extension == ".tsv") return TableExtension::tsv;
    if (extension == ".log") return TableExtension::log;
    const bool is_number =
        extension.size() > 1 && extension.find_first_not_of(".0123456789-") == std::string::npos;
    if (!is_number && !std::ranges::contains(compression_suffixes, extension))
      return TableExtension::other;
  }
}

TableExtension get_table_extension(std::string_view path, const TableOptions& options) {
  if (options.format == "csv") return TableExtension::csv;
  return options.format == "tsv" ? TableExtension::tsv : get_table_extension(path);
}

bool has_table_extension(std::string_view path) {
  const TableExtension extension = get_table_extension(path);
  return extension == TableExtension::csv || extension == TableExtension::tsv;
}

void check_projected_column_count(std::size_t count, std::string_view file) {
  if (count <= max_projected_columns) return;
  throw Error(std::format("{}: a job can read at most {} columns of a table, not {}", file,
                          max_projected_columns, count));
}

void TableLayout::set_header(std::vector<std::string> names) {
  header = std::move(names);
  name_index = std::views::iota(0UZ, header.size()) | std::ranges::to<std::vector>();
  std::ranges::stable_sort(name_index, is_less_ignoring_case, make_name_projection(*this));
}

bool TableLayout::is_unique_name(std::string_view name) const {
  std::size_t match_count = 0;
  for (const std::size_t index : find_ignoring_case(*this, name))
    if (header[index] == name && ++match_count > 1) break;
  return match_count == 1;
}

bool TableLayout::is_positional(std::string_view column) const {
  return parse_column_number(column) &&
         (column.starts_with('@') || find_ignoring_case(*this, column).empty());
}

std::optional<std::size_t> TableLayout::find_column(std::string_view name) const {
  name = trim_whitespace(name);
  const auto candidates = find_ignoring_case(*this, name);
  // The `#` that starts a header line is optional in the first column's name.
  if (candidates.empty() && header_line.starts_with('#') && !header.empty() &&
      trim_comment_prefix(name) == trim_comment_prefix(header.front()))
    return 0;
  if (candidates.empty()) return find_unlisted_column(*this, name);
  const bool is_exact = std::ranges::contains(candidates, name, make_name_projection(*this));
  std::optional<std::size_t> found;
  for (const std::size_t i : candidates) {
    if (is_exact && header[i] != name) continue;
    if (found) {
      throw Error(std::format("columns {} and {} of {} are both named '{}'; select one by number",
                              *found + 1, i + 1, file, name));
    }
    found = i;
  }
  return found;
}

std::size_t TableLayout::get_column_index(std::string_view column) const {
  if (column == file_column) return file_column_index;
  if (const auto number = parse_column_number(column); number && is_positional(column)) {
    if (*number == 0) throw UsageError("columns are numbered from 1");
    return std::min(*number, file_column_index) - 1;
  }
  if (const auto index = find_column(column)) return *index;
  if (width == 0) return 0;
  if (header.empty())
    throw UsageError(std::format("{} has no header, so it has no column '{}'", file, column));
  throw Error(std::format("{} has no column '{}'; its columns are: {}", file, column,
                          join_strings(header, ", ")));
}

std::vector<std::size_t> TableLayout::get_column_indexes(
    std::span<const std::string> columns) const {
  std::vector<std::size_t> indexes;
  for (const std::string& column : columns) indexes.push_back(get_column_index(column));
  return indexes;
}

std::optional<std::size_t> TableLayout::find_partition(std::size_t index) const {
  const std::size_t partition = index - first_partition_index;
  return partition < partition_columns.size() ? std::optional(partition) : std::nullopt;
}

const Field* TableLayout::find_field(std::size_t index) const {
  if (index < schema.fields.size()) return &schema.fields[index];
  return index - width < nested_fields.size() ? &nested_fields[index - width].field : nullptr;
}

Schema TableLayout::project_schema(std::span<const std::string> columns) const {
  Schema projected;
  projected.fields.reserve(columns.size());
  for (const std::string& column : columns) {
    const std::size_t index = get_column_index(column);
    if (const Field* const field = find_field(index)) {
      projected.fields.push_back(*field);
    } else if (const auto partition = find_partition(index)) {
      projected.fields.push_back({partition_columns[*partition], DataType::text});
    } else if (index == file_column_index) {
      projected.fields.push_back({column, DataType::string, decimal_separator});
    } else {
      projected.fields.push_back({"", DataType::text, decimal_separator});
    }
  }
  return projected;
}

std::string TableLayout::describe() const {
  if (has_explicit_schema) return std::format("{}: {} column(s), format {}", file, width, format);
  std::string text = std::format("{}: separator {}, {}", file, describe_separator(dialect),
                                 header.empty() ? "no header" : "header");
  if (preamble_row_count != 0) text += std::format(" below {} title row(s)", preamble_row_count);
  text += dialect.quoted ? ", double quotes" : ", no quoting";
  if (dialect.has_backslash_escapes) text += ", backslash escapes";
  if (dialect.is_spaced) text += ", space after separator";
  if (decimal_separator == DecimalSeparator::comma) text += ", decimal comma";
  if (has_row_names) text += ", row names";
  if (comment_rule == CommentRule::all && preamble_end != 0) text += ", # comments";
  return text;
}

void check_layouts_agree(const TableLayout& first, const TableLayout& layout,
                         const ColumnNames& columns) {
  if (first.width == 0 || layout.width == 0) return;
  const bool has_same_separator =
      layout.dialect.get_separator_text() == first.dialect.get_separator_text() ||
      (layout.width == 1 && first.width == 1);
  const bool has_same_quoting = !(layout.dialect.quoted && first.has_literal_quotes) &&
                                !(first.dialect.quoted && layout.has_literal_quotes);
  for (const std::string& column : columns) {
    if (first.is_positional(column) != layout.is_positional(column)) {
      throw Error(std::format("'{}' is a column name in only one of {} and {}", column, first.file,
                              layout.file));
    }
    if (!layout.is_positional(column) || first.has_explicit_schema ||
        (has_same_separator && has_same_quoting))
      continue;
    throw Error(std::format(
        "files that are read by column number must have one dialect, but these differ ({}; {}); "
        "name the columns, or pass {}",
        first.describe(), layout.describe(),
        has_same_separator ? "--quotes or --no-quotes" : "--delimiter"));
  }
}

}  // namespace millrace
