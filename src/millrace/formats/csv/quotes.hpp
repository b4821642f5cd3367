// Locates the quoted fields in a sequence of lines. As in split_fields(), a quote opens a field
// only at the field's start, so the quote in `5" pipe` is literal.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "millrace/formats/text/text_block.hpp"

namespace millrace {

/// Returns the offset of the opening quote of the field that is unclosed at the end of `text`, if
/// any. `text` starts at a line start. If that is inside a quoted field, `is_inside` must be true,
/// and that field's offset is 0.
std::optional<std::size_t> find_open_quote(std::string_view text, const Dialect& dialect,
                                           bool is_inside);

/// Sets the bit in `quoted_bytes` of each byte inside quotes. `text` is padded, starts outside
/// quotes and ends with a line terminator.
Quotes find_quoted_bytes(std::string_view text, const Dialect& dialect, Bitmap quoted_bytes);

}  // namespace millrace
