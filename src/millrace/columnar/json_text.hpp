// Formats cells as JSON. The result is always valid JSON in UTF-8.
#pragma once

#include <string_view>

#include "millrace/columnar/record_batch.hpp"
#include "millrace/util/memory.hpp"

namespace millrace {

/// Appends `text` in quotes. A surrogate in three-byte form is escaped as `\uDXXX`, and any other
/// invalid byte becomes U+FFFD.
void append_json_string(std::string_view text, Buffer& output);

/// Appends the cell at `row` of `column`. A float has a point or an exponent, and NaN and the
/// infinities become null. A struct or map is an object. A `text`, temporal or `binary` cell is a
/// string of its canonical text.
void append_json_value(const Column& column, std::size_t row, Buffer& output);

}  // namespace millrace
