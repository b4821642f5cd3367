// Conversions of typed columns to the representations that operators and text formats use.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "millrace/columnar/column_buffer.hpp"
#include "millrace/columnar/record_batch.hpp"
#include "millrace/util/memory.hpp"
#include "millrace/util/number.hpp"
#include "millrace/util/read_number.hpp"

namespace millrace {

/// Returns a Number for each row of `column`, which must have a numeric type. A null cell gives a
/// null Number, and a decimal with a fraction the nearest double. The result is in `column` or in
/// `arena`.
std::span<const Number> cast_to_numbers(const Column& column, Arena& arena);

/// As above, for a column of any type. String-like cells are parsed by parse_numeric_cell(). For a
/// cell that is invalid or of another type, it calls `handle_error`, and yields a null Number
/// unless that throws.
std::span<const Number> cast_to_numbers(
    const Column& column, DecimalSeparator separator, Arena& arena,
    const std::function<void(std::size_t row, NumberError error)>& handle_error);

std::string to_canonical_text(const Number& number);

/// Returns the canonical text of each row of `column`: the shortest that parses back to the value,
/// `TRUE` or `FALSE`, all digits of a decimal's scale, ISO 8601 with a space, `\xNN` for a byte of
/// a `binary` that is not printable ASCII, JSON for a nested value, and no text for a null. The
/// result is in `column` or in `arena`.
std::span<const std::string_view> cast_to_text(const Column& column, Arena& arena);

/// Appends the canonical text of the cell at `row` of `column` to `output`.
void append_canonical_text(const Column& column, std::size_t row, Buffer& output);

/// Converts `column` to the type of `target`, as SQL's CAST does: a fraction that the target cannot
/// hold is rounded (truncated for a time), and string-like cells are parsed, with a missing value
/// giving null. It is lossless if `target` is a result of unify_fields(). For a cell that is
/// invalid or out of range, it calls `handle_error` and yields a null unless that throws; without a
/// handler it throws an Error. The result is in `column` or in `arena`.
Column cast_column(const Column& column, const Field& target, Arena& arena,
                   const std::function<void(std::size_t row)>& handle_error = nullptr);

}  // namespace millrace
