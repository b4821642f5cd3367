// Converts the schema of a Parquet file.
#pragma once

#include <parquet/metadata.h>

#include <vector>

#include "millrace/formats/parquet/reader_entries.hpp"

namespace millrace {

/// Returns the top-level columns. Legacy list and map layouts are normalized.
std::vector<ParquetNode> read_parquet_schema(const parquet::FileMetaData& metadata);

}  // namespace millrace
