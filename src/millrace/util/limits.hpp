// Fixed limits on input tables, compressed files and archives. The public ones are in error.hpp.
#pragma once

#include <cstddef>

#include "millrace/util/error.hpp"

namespace millrace {

/// The maximum size of a row that has a line break inside quotes. It bounds the backward scan that
/// determines whether a split starts inside such a row.
inline constexpr std::size_t max_multiline_row_size = std::size_t{4} << 20;

/// The maximum number of columns in a table, and in one job's projection.
inline constexpr std::size_t max_columns = 1'000'000;
inline constexpr std::size_t max_projected_columns = 20'000;

/// The maximum decompression window that an input file may require.
inline constexpr std::size_t max_window_size = std::size_t{128} << 20;

/// Limits on the uncompressed contents of a cached archive.
inline constexpr std::size_t max_archive_size = std::size_t{32} << 30;
inline constexpr std::size_t max_archive_members = 200'000;

}  // namespace millrace
