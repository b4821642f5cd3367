// Detects an *encoded* file: one that is compressed, or is UTF-16 or UTF-32 with a byte-order mark.
// It can be read only sequentially, through open_decoded().
#pragma once

#include <string_view>

#include "millrace/io/binary_formats.hpp"
#include "millrace/io/byte_source.hpp"

namespace millrace {

/// `prefix` is the file's first `signature_size` bytes, or more.
bool is_encoded(std::string_view prefix);
bool is_encoded(const ByteSource& source);

}  // namespace millrace
