#include "millrace/formats/csv/header_inference.hpp"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <ranges>
#include <string>

#include "millrace/util/read_number.hpp"
#include "millrace/util/strings.hpp"

namespace millrace {
namespace {

/// `numeric` includes dates, times and formatted amounts. `missing` includes `-` and `?`.
enum class CellType { missing, numeric, text };

CellType infer_cell_type(std::string_view cell) {
  const auto is_digit = [](char byte) { return byte >= '0' && byte <= '9'; };
  const auto is_letter = [](char byte) {
    return static_cast<signed char>(byte) < 0 || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
  };
  cell = trim_whitespace(cell);
  if (cell.empty() || is_missing_marker(cell) || cell == "None" || cell == "#N/A")
    return CellType::missing;
  if (std::ranges::none_of(cell, is_letter))
    return std::ranges::any_of(cell, is_digit) ? CellType::numeric : CellType::missing;
  const bool is_timestamp =
      is_digit(cell.front()) && cell.contains(':') &&
      std::ranges::none_of(cell, [&](char c) { return is_letter(c) && c != 'T' && c != 'Z'; });
  // std::from_chars reads exponents and `inf`, but neither a plus sign nor a decimal comma.
  std::string number(cell.substr(cell.starts_with('+') ? 1 : 0, 64));
  std::ranges::replace(number, ',', '.');
  return is_timestamp || parse_number<double>(number) ? CellType::numeric : CellType::text;
}

std::string_view get_cell(const CellRow& row, std::size_t index) {
  return index < row.size() ? trim_whitespace(row[index]) : std::string_view();
}

/// The type of the first cell in column `index` that is not missing.
CellType get_leading_type(std::span<const CellRow> rows, std::size_t index) {
  for (const CellRow& row : rows)
    if (const CellType type = infer_cell_type(get_cell(row, index)); type != CellType::missing)
      return type;
  return CellType::missing;
}

std::optional<int> parse_year(std::string_view cell) {
  const auto year = parse_number<int>(cell);
  return year >= 1700 && year <= 2200 ? year : std::nullopt;
}

/// Whether cells `index` and `index + 1` are years that are 1 to 10 apart.
bool has_adjacent_years(const CellRow& row, std::size_t index) {
  const auto year = parse_year(get_cell(row, index));
  const auto next_year = parse_year(get_cell(row, index + 1));
  return year && next_year && year != next_year && std::abs(*year - *next_year) <= 10;
}

/// Whether `row` ends with consecutive integers: from 0 if there are three, as pandas labels
/// columns, and from any number if there are five.
bool has_consecutive_labels(const CellRow& row) {
  std::size_t label_count = 0;
  std::optional<std::size_t> first_label;
  for (const std::string_view cell : row | std::views::reverse) {
    const auto label = parse_number<std::size_t>(trim_whitespace(cell));
    if (!label || (first_label && *label + 1 != *first_label)) break;
    first_label = label;
    ++label_count;
  }
  const bool has_index_column = get_cell(row, 0).empty() && label_count + 1 == row.size();
  return label_count >= 5 || (first_label == 0UZ && label_count >= (has_index_column ? 2U : 3U));
}

}  // namespace

bool is_text_cell(std::string_view cell) { return infer_cell_type(cell) == CellType::text; }

bool is_numeric_column(std::span<const CellRow> rows, std::size_t index) {
  return get_leading_type(rows, index) == CellType::numeric &&
         std::ranges::none_of(rows, [&](auto& row) { return is_text_cell(get_cell(row, index)); });
}

HeaderEvidence find_header_evidence(const CellRow& first_row, std::span<const CellRow> rows) {
  const auto has_column = [&](auto predicate) {
    return std::ranges::any_of(std::views::iota(0UZ, first_row.size()), predicate);
  };
  const auto is_text_above_numbers = [&](std::size_t i) {
    return is_text_cell(first_row[i]) && is_numeric_column(rows, i);
  };
  const auto is_year_label = [&](std::size_t i) {
    if (rows.empty() || !parse_year(get_cell(first_row, i))) return false;
    return get_cell(rows.front(), i).contains('.') ||
           (has_adjacent_years(first_row, i) && !has_adjacent_years(rows.front(), i));
  };
  const auto is_number_above_number = [&](std::size_t i) {
    if (rows.empty()) return infer_cell_type(first_row[i]) == CellType::numeric;
    const std::string_view cell = get_cell(first_row, i);
    return (infer_cell_type(cell) == CellType::numeric ||
            (!cell.empty() && is_missing_marker(cell))) &&
           get_leading_type(rows, i) == CellType::numeric;
  };
  const auto is_recurring = [&](std::size_t i) {
    const std::string_view cell = get_cell(first_row, i);
    return !cell.empty() &&
           std::ranges::any_of(rows, [&](auto& row) { return get_cell(row, i) == cell; });
  };

  if (has_column(is_text_above_numbers)) return HeaderEvidence::header;
  if (has_column(is_year_label) ||
      (!rows.empty() && has_consecutive_labels(first_row) && !has_consecutive_labels(rows.front())))
    return HeaderEvidence::numeric_labels;
  if (has_column(is_number_above_number)) return HeaderEvidence::data;
  // pandas and R leave the name of the index column empty.
  if (get_cell(first_row, 0).empty() && is_numeric_column(rows, 0) && first_row.size() > 1 &&
      std::ranges::all_of(first_row | std::views::drop(1), is_text_cell) &&
      !has_column(is_recurring))
    return HeaderEvidence::header;
  return has_column(is_recurring) ? HeaderEvidence::recurring_value : HeaderEvidence::none;
}

}  // namespace millrace
