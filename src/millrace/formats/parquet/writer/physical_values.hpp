// Converts cells to the physical values of their Parquet type.
#pragma once

#include <string_view>

#include "millrace/columnar/record_batch.hpp"
#include "millrace/formats/parquet/writer/chunk_encoder.hpp"

namespace millrace::parquet_writer {

/// Appends `cells`, which have no nulls and the type of the Field that `encoder` stores. Throws an
/// Error with `column_name` for a cell that the layout cannot hold exactly.
void append_physical_values(const Column& cells, std::string_view column_name,
                            ChunkEncoder& encoder, Arena& arena);

}  // namespace millrace::parquet_writer
