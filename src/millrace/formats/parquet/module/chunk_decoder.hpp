// Decodes pages with libparquet's level and value decoders. Unlike its column readers, this exposes
// the dictionary of any page that has one, and the page boundaries.
#pragma once

#include <parquet/column_reader.h>

#include <memory>

#include "millrace/formats/parquet/reader_entries.hpp"

namespace millrace {

/// The result borrows `descriptor`.
std::unique_ptr<ParquetChunk> make_chunk_decoder(std::unique_ptr<parquet::PageReader> pages,
                                                 const parquet::ColumnDescriptor& descriptor);

}  // namespace millrace
