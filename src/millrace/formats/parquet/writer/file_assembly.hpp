// Builds Parquet files from the staged row groups of all ranks.
#pragma once

#include <span>
#include <vector>

#include "millrace/formats/output_format.hpp"
#include "millrace/formats/parquet/writer/column_stager.hpp"

namespace millrace::parquet_writer {

struct StagedRowGroup {
  std::uint64_t row_count = 0;
  /// The segments of each column.
  std::vector<std::vector<Segment>> columns{};
};

/// The content of Fragment::metadata. The fragment's byte range contains all the chunks.
struct FragmentMetadata {
  std::vector<ColumnSummary> summaries{};
  std::vector<StagedRowGroup> row_groups{};
};

/// The memory for compressed pages, and again for the uncompressed data of all columns. It is the
/// share of an exchange buffer, which is not in use while rows are written.
inline std::size_t get_buffer_bytes(const OutputContext& context) {
  return context.shuffle_context.quotas.exchange;
}

/// Collective. Chooses the column types, encodes again the chunks that have another type, and
/// writes the part files. Appends to `file`, and closes it. Returns the size of the output.
std::uint64_t assemble_files(const OutputContext& context, std::span<const Fragment> fragments,
                             EncoderContext& encoder_context, StagingFile& file);

}  // namespace millrace::parquet_writer
