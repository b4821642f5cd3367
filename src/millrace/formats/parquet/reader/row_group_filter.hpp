// Evaluates a ScanPredicate on the statistics of a Parquet column chunk.
#pragma once

#include "millrace/formats/parquet/reader_entries.hpp"
#include "millrace/formats/table_options.hpp"

namespace millrace {

/// Returns false only if `predicate` holds for no value of `leaf` in the chunk.
bool may_match_statistics(const ScanPredicate& predicate, const ParquetNode& leaf,
                          const ParquetStatistics& statistics);

}  // namespace millrace
