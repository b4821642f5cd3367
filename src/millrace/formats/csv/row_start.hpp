// Finds the first row of a split in a table whose quoted fields may contain line terminators.
#pragma once

#include <cstdint>
#include <functional>

#include "millrace/formats/table_options.hpp"
#include "millrace/io/byte_source.hpp"

namespace millrace {

/// Returns the offset of the first row that starts at or after `offset`. `known_start` is the
/// offset of an earlier row. If a row between the two is malformed, the result is unspecified, and
/// the split that contains that row reports the error.
std::uint64_t find_row_start(const ByteSource& source, const Dialect& dialect,
                             std::uint64_t known_start, std::uint64_t offset,
                             const std::function<void()>& poll);

}  // namespace millrace
