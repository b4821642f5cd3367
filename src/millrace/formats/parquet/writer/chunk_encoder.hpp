// Encodes the levels and physical values of one leaf column as pages.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "millrace/formats/parquet/writer/dictionary.hpp"
#include "millrace/formats/parquet/writer/encoder_context.hpp"
#include "millrace/formats/parquet/writer/value_bounds.hpp"
#include "millrace/os/file.hpp"

namespace millrace::parquet_writer {

/// The definition level of a non-null value of a node, and the number of lists that contain it.
struct Levels {
  std::uint32_t definition = 0;
  std::uint32_t repetition = 0;
};

/// A file to which one rank appends.
struct StagingFile {
  void append(std::string_view bytes) {
    file.write_at(size, bytes);
    size += bytes.size();
  }

  /// Relative to OutputContext::data_directory.
  std::string name;
  File file;
  std::uint64_t size = 0;
};

/// A column chunk in a StagingFile.
struct StagedChunk {
  std::uint64_t file_offset = 0;
  ChunkMetadata metadata{};
  bool has_invalid_utf8 = false;
};

/// Integers are delta-encoded, which is cheaper than hashing them and leaves zstd little to do.
/// Floats and byte arrays use a dictionary until it exceeds its limit, and then PLAIN.
class ChunkEncoder {
 public:
  /// Borrows `layout` and `context`. The uncompressed data takes about `buffer_bytes`.
  ChunkEncoder(const ColumnLayout& layout, Levels max_levels, bool validates_utf8,
               std::size_t buffer_bytes, EncoderContext& context);

  const ColumnLayout& get_layout() const { return layout_; }

  /// For a leaf of a nested column.
  void append_levels(Levels levels) {
    definition_levels_.push_back(levels.definition);
    if (max_levels_.repetition != 0) repetition_levels_.push_back(levels.repetition);
    ++level_count_;
  }
  /// For any other column: appends the level of each cell, of which `valid_count` are not null.
  void append_levels(const Column& column, std::size_t valid_count);

  // These append the non-null values. Booleans count as integers.
  void append_integers(std::span<const std::int64_t> values);
  template <class T>
  void append_floats(std::span<const T> values);
  void append_byte_arrays(std::span<const std::string_view> values);

  /// Must follow the levels and values of complete rows. It may end a page.
  void end_rows();

  /// Appends the chunk to `file`, and starts the next one.
  StagedChunk finish_chunk(StagingFile& file);

 private:
  void append_to_dictionary(std::span<const std::string_view> values);
  void append_plain(std::span<const std::string_view> values, Buffer& output);
  void append_level_runs(std::span<const std::uint32_t> levels, std::uint32_t max_level) const;
  PageKind append_page_values() const;
  void flush_page();
  std::string_view compress_page(PageKind kind, std::size_t count, std::string_view content);

  const ColumnLayout& layout_;
  Levels max_levels_;
  bool validates_utf8_;
  std::size_t max_page_bytes_;
  std::size_t max_dictionary_bytes_;
  EncoderContext& context_;

  // Of the open page.
  std::size_t level_count_ = 0;
  std::size_t value_count_ = 0;
  /// Empty while a column that is not nested has no null.
  std::vector<std::uint32_t> definition_levels_;
  std::vector<std::uint32_t> repetition_levels_;
  std::vector<std::int64_t> integers_;
  /// Dictionary indexes, or booleans.
  std::vector<std::uint32_t> indexes_;
  Buffer plain_values_;

  // Of the open chunk.
  StagedChunk chunk_;
  ValueBounds bounds_;
  Buffer pages_;
  bool uses_dictionary_;
  Dictionary dictionary_;
  Buffer dictionary_values_;

  /// The number of further chunks that do not try a dictionary.
  unsigned plain_chunk_count_ = 0;
};

}  // namespace millrace::parquet_writer
