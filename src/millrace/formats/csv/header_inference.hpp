// Decides from the types of the sampled cells whether a table's first row is a header.
#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace millrace {

using CellRow = std::vector<std::string_view>;

enum class HeaderEvidence {
  /// Text is above a column of numbers, dates or times.
  header,
  /// A number is above a number.
  data,
  /// The first row has years or consecutive integers, and the second does not.
  numeric_labels,
  /// No type evidence, but a cell of the first row recurs in its column.
  recurring_value,
  none,
};

/// `rows` are the rows below `first_row`, and may differ from it in length.
HeaderEvidence find_header_evidence(const CellRow& first_row, std::span<const CellRow> rows);

/// Whether `cell` has a letter, and is neither a number, a timestamp nor a missing-value marker.
bool is_text_cell(std::string_view cell);

/// Whether column `index` of `rows` has a number, date or time, and no text.
bool is_numeric_column(std::span<const CellRow> rows, std::size_t index);

}  // namespace millrace
