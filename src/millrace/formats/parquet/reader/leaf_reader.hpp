// Reads the levels and cells of one Parquet leaf in one row group.
#pragma once

#include <array>
#include <memory>

#include "millrace/columnar/record_batch.hpp"
#include "millrace/formats/parquet/reader_entries.hpp"
#include "millrace/util/memory.hpp"

namespace millrace {

class ParquetLeafReader {
 public:
  /// Consecutive levels of one page.
  struct Block {
    std::size_t level_count = 0;
    /// Null if every level has a value.
    const std::int16_t* definitions = nullptr;
    /// Unspecified if the leaf is not repeated.
    const std::int16_t* repetitions = nullptr;
    /// One cell for each level that has a value. It may have a dictionary hint.
    Column values{};
  };

  /// Borrows `file` and `leaf`.
  ParquetLeafReader(const ParquetFile& file, std::size_t row_group_index, const ParquetNode& leaf);

  /// Invalidates the current block, and returns the most levels that the next may have, so that its
  /// values have about `max_bytes`. Returns 0 only at the end of the column chunk.
  std::size_t prepare_block(std::size_t max_bytes);

  /// `level_count` must not exceed the result of the preceding prepare_block().
  Block read_block(std::size_t level_count);

  /// See ParquetChunk::skip_pages().
  std::uint64_t skip_pages(std::uint64_t level_count) { return chunk_->skip_pages(level_count); }

 private:
  void load_dictionary();
  Column look_up_values(std::span<const std::int32_t> indexes);

  const ParquetNode& leaf_;
  std::unique_ptr<ParquetChunk> chunk_;
  ParquetPage page_;
  /// Its id is 0 until it is loaded.
  DictionaryHint dictionary_;
  /// The size of the longest string in the dictionary.
  std::size_t max_entry_bytes_ = 0;
  Arena dictionary_arena_;
  Arena block_arena_;
  std::array<std::int16_t, ParquetChunk::max_level_count> definitions_{};
  std::array<std::int16_t, ParquetChunk::max_level_count> repetitions_{};
};

}  // namespace millrace
