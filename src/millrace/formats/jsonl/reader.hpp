// The BatchReader of JSON Lines.
#pragma once

#include "millrace/formats/input_format.hpp"

namespace millrace::jsonl {

/// `layout` is that of the table's schema. The reader borrows `source` and `options`.
std::unique_ptr<BatchReader> create_reader(const InputFile& file, const ByteSource& source,
                                           const ScanOptions& options, const TableLayout& layout);

}  // namespace millrace::jsonl
