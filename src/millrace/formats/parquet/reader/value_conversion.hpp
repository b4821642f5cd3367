// Converts the physical values of a Parquet leaf to cells.
#pragma once

#include "millrace/columnar/record_batch.hpp"
#include "millrace/formats/parquet/reader_entries.hpp"
#include "millrace/util/memory.hpp"

namespace millrace {

/// `values` is an array of `count` values of the physical type of `leaf`. The result has no nulls,
/// and is in `values` or in `arena`. Throws if a value is invalid for the leaf's type.
Column convert_parquet_values(const ParquetNode& leaf, const void* values, std::size_t count,
                              Arena& arena);

}  // namespace millrace
