// The interface through which the reader uses the Parquet module; see module_loader.hpp.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "millrace/columnar/schema.hpp"
#include "millrace/io/byte_source.hpp"

namespace millrace {

/// The C++ type in which the module returns a value. `int96` is 12 bytes, and `bytes` is a
/// `std::string_view`.
enum class ParquetPhysicalType : std::uint8_t {
  boolean,
  int32,
  int64,
  int96,
  float32,
  float64,
  bytes,
};

/// The logical types that have no DataType of their own.
enum class ParquetAnnotation : std::uint8_t { none, uuid, float16, wide_decimal };

/// A column or one of its descendants. The children correspond to those of `field`.
struct ParquetNode {
  bool is_leaf() const { return children.empty(); }

  Field field;
  std::vector<ParquetNode> children{};
  /// The leaves of a node are consecutive.
  std::size_t first_leaf_index = 0;
  std::size_t leaf_count = 1;
  /// The lowest definition level at which a leaf or struct is not null, or a list or map has an
  /// element. A list or map is empty one level below.
  std::int16_t definition_level = 0;
  /// For a list or map, the repetition level of each element but the first.
  std::int16_t repetition_level = 0;
  ParquetPhysicalType physical_type = ParquetPhysicalType::bytes;
  ParquetAnnotation annotation = ParquetAnnotation::none;
};

/// The unread part of a data page.
struct ParquetPage {
  /// 0 at the end of the column chunk.
  std::size_t level_count = 0;
  /// The size of the whole page divided by its number of levels.
  std::size_t bytes_per_level = 0;
  /// Whether the values are `std::int32_t` indexes into the dictionary. They are not validated.
  bool is_dictionary_encoded = false;
};

/// Decodes the pages of one leaf in one row group, and holds one page at a time.
class ParquetChunk {
 public:
  /// The most levels that one call of read_levels() may request.
  static constexpr std::size_t max_level_count = 512;

  struct Dictionary {
    const void* values = nullptr;
    std::size_t size = 0;
  };

  virtual ~ParquetChunk() = default;

  /// Loads the next page if the current one is consumed, which invalidates all views of it.
  virtual ParquetPage prepare_page() = 0;

  /// Discards whole pages with up to `level_count` levels without decompressing them, and returns
  /// the number of levels discarded.
  virtual std::uint64_t skip_pages(std::uint64_t level_count) = 0;

  /// Consumes `level_count` levels of the current page, and returns the number of values, which is
  /// that of the levels with the leaf's definition level. The output arrays have `level_count`
  /// elements. `definitions` is unspecified if every level has a value, and `repetitions` if the
  /// leaf is not repeated. Views are valid until the next call.
  virtual std::size_t read_levels(std::size_t level_count, std::int16_t* definitions,
                                  std::int16_t* repetitions, void* values) = 0;

  /// Requires a dictionary-encoded page. The result is valid for the life of this object.
  virtual Dictionary get_dictionary() const = 0;
};

struct ParquetRowGroup {
  std::uint64_t row_count = 0;
  std::uint64_t uncompressed_bytes = 0;
};

struct ParquetStatistics {
  bool has_only_nulls = false;
  /// The bytes of a lower and an upper bound of the values, other than NaN, if they are reliable.
  std::optional<std::pair<std::string, std::string>> bounds{};
};

/// The footer of a file.
class ParquetFile {
 public:
  virtual ~ParquetFile() = default;

  virtual std::span<const ParquetNode> get_columns() const = 0;
  virtual std::span<const ParquetRowGroup> get_row_groups() const = 0;
  virtual ParquetStatistics get_statistics(std::size_t row_group_index,
                                           std::size_t leaf_index) const = 0;
  /// The result borrows this object.
  virtual std::unique_ptr<ParquetChunk> open_chunk(std::size_t row_group_index,
                                                   std::size_t leaf_index) const = 0;
};

struct ParquetReaderEntries {
  static constexpr const char* symbol_name = "millrace_parquet_reader";

  /// Reads the footer. The result borrows `source`.
  std::unique_ptr<ParquetFile> (*open_file)(const ByteSource& source);
};

}  // namespace millrace
