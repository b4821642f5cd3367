// The BatchReader of a Parquet file.
#pragma once

#include <memory>

#include "millrace/formats/input_format.hpp"
#include "millrace/formats/parquet/reader_entries.hpp"

namespace millrace {

/// `sample` has the schema of `parquet_file`. The result borrows `options`.
std::unique_ptr<BatchReader> make_parquet_batch_reader(std::unique_ptr<ParquetFile> parquet_file,
                                                       std::uint64_t file_size,
                                                       const InputFile& file,
                                                       const TableSample& sample,
                                                       const ScanOptions& options);

}  // namespace millrace
