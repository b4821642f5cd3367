// The module's functions for Parquet output. The code in writer/ encodes the content of pages, and
// libparquet maps the schema, compresses and frames the pages, and serializes the footer.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/columnar/record_batch.hpp"

namespace millrace::parquet_writer {

/// Starts and ends each file.
inline constexpr std::string_view magic_number = "PAR1";

/// In the order of parquet::Type.
enum class PhysicalType : std::uint8_t {
  boolean,
  int32,
  int64,
  int96,
  float32,
  float64,
  byte_array,
  fixed_byte_array,
};

/// The logical types that affect the conversion of cells, or their statistics.
enum class Annotation : std::uint8_t { none, utf8, unsigned_integer, decimal, uuid, float16 };

struct OutputColumn {
  Field field;
  /// If false, a column that its source declares as required stays so.
  bool has_nulls = false;
};

/// How a Field is stored. A container has a child for each of FieldDetails::children.
struct ColumnLayout {
  bool is_optional = true;
  std::vector<ColumnLayout> children{};

  // Of a leaf.
  PhysicalType physical_type = PhysicalType::byte_array;
  Annotation annotation = Annotation::none;
  /// Whether the type has a sort order.
  bool is_ordered = true;
  /// Of a `fixed_byte_array`.
  std::size_t value_size = 0;
  int scale = 0;
  TimeUnit time_unit = TimeUnit::microsecond;
};

enum class PageKind : std::uint8_t { dictionary, dictionary_indexes, plain, delta };

/// Describes the consecutive pages of one leaf column in one row group.
struct ChunkMetadata {
  /// Includes nulls and empty lists, as `null_count` does.
  std::uint64_t level_count = 0;
  std::uint64_t null_count = 0;
  std::uint64_t size = 0;
  std::uint64_t uncompressed_size = 0;
  /// The size of the dictionary page, which is first, or 0.
  std::uint64_t dictionary_size = 0;
  /// Indexed by PageKind.
  std::array<std::int32_t, 4> page_counts{};
  bool has_bounds = false;
  std::string min{};
  std::string max{};
};

struct RowGroupMetadata {
  std::uint64_t row_count = 0;
  std::vector<ChunkMetadata> chunks{};
};

class PageCompressor {
 public:
  struct Page {
    /// The header and the compressed content. Valid until the next call.
    std::string_view bytes;
    std::uint64_t uncompressed_size = 0;
  };

  virtual ~PageCompressor() = default;
  virtual Page compress_page(PageKind kind, std::size_t level_count, std::string_view content) = 0;
};

/// Reads back the chunk of a column that is not nested.
class ChunkReader {
 public:
  virtual ~ChunkReader() = default;

  /// Returns the next cells in the DataType that matches the physical type, valid until the next
  /// call. It stops at `max_row_count` rows, or soon after `max_bytes`. Byte arrays are padded.
  virtual Column read_cells(std::size_t max_row_count, std::size_t max_bytes) = 0;
};

struct WriterEntries {
  static constexpr const char* symbol_name = "millrace_parquet_writer_entries";

  ColumnLayout (*get_layout)(const OutputColumn& column);
  std::unique_ptr<PageCompressor> (*create_compressor)();
  /// Borrows `chunk`.
  std::unique_ptr<ChunkReader> (*open_chunk)(const ColumnLayout& layout, std::string_view chunk,
                                             std::uint64_t row_count);
  /// Returns the end of a file in which the chunks of `row_groups` follow the magic number.
  std::string (*serialize_footer)(std::span<const OutputColumn> columns,
                                  std::span<const RowGroupMetadata> row_groups,
                                  std::string_view writer_version);
};

}  // namespace millrace::parquet_writer
