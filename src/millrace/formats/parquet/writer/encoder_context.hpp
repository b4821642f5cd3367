// What the column encoders of one output share.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/formats/parquet/module_loader.hpp"
#include "millrace/formats/parquet/writer_entries.hpp"
#include "millrace/util/hash_index.hpp"

namespace millrace::parquet_writer {

struct EncoderContext {
  /// Loads the module. `output_path` is for messages.
  explicit EncoderContext(std::string output_path)
      : path(std::move(output_path)),
        entries(load_parquet_entries<WriterEntries>(path)),
        compressor(call_module(entries.create_compressor)) {}

  /// Returns `function()`, which calls the module.
  template <class Function>
  std::invoke_result_t<Function> call_module(const Function& function) const {
    return call_parquet("write", path, function);
  }

  ColumnLayout get_layout(const OutputColumn& column) const {
    return call_module([&] { return entries.get_layout(column); });
  }

  std::string path;
  const WriterEntries& entries;
  std::unique_ptr<PageCompressor> compressor;
  /// The size of the compressed pages that all encoders hold.
  std::size_t buffered_bytes = 0;

  // Scratch space.
  /// Is cleared after each column of a batch.
  Arena arena;
  Buffer page;
  HashIndex::Batch lookup_batch;
  std::vector<std::string_view> new_values;
};

}  // namespace millrace::parquet_writer
