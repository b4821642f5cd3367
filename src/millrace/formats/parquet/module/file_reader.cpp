// Reads and validates the footer of a Parquet file, and opens its column chunks.
#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include <stdexcept>

#include "millrace/formats/parquet/module/chunk_decoder.hpp"
#include "millrace/formats/parquet/module/chunk_stream.hpp"
#include "millrace/formats/parquet/module/schema_reader.hpp"
#include "millrace/formats/parquet/module_loader.hpp"
#include "millrace/formats/parquet/reader_entries.hpp"

namespace millrace {
namespace {

/// A file is | PAR1 | column chunks | footer | footer size (4 bytes) | PAR1 |.
std::string read_footer_bytes(const ByteSource& source) {
  constexpr std::uint64_t magic_size = 4;
  std::string trailer(sizeof(std::uint32_t) + magic_size, '\0');
  if (source.size >= magic_size + trailer.size())
    source.read_at(source.size - trailer.size(), trailer);
  if (trailer.ends_with("PARE")) throw std::runtime_error("encrypted files are not supported");
  if (!trailer.ends_with("PAR1"))
    throw std::runtime_error("it does not end with PAR1, so it is truncated or in another format");
  const auto size = load<std::uint32_t>(trailer.data());
  if (size > source.size - trailer.size() - magic_size)
    throw std::runtime_error("its footer size, " + std::to_string(size) + ", exceeds the file");
  std::string footer(size, '\0');
  source.read_at(source.size - trailer.size() - size, footer);
  return footer;
}

class FileReader final : public ParquetFile {
 public:
  explicit FileReader(const ByteSource& source) : source_(source) {
    properties_.set_page_checksum_verification(true);
    const std::string footer = read_footer_bytes(source);
    auto footer_size = static_cast<std::uint32_t>(footer.size());
    metadata_ = parquet::FileMetaData::Make(footer.data(), &footer_size, properties_);
    columns_ = read_parquet_schema(*metadata_);
    if (columns_.empty()) throw std::runtime_error("it has no columns");
    for (int index = 0; index < metadata_->num_row_groups(); ++index) {
      const auto row_group = metadata_->RowGroup(index);
      // A job that reads no column would not detect an incorrect count.
      const std::int64_t row_count = row_group->num_rows();
      if (row_count < 0 || row_count > row_group->ColumnChunk(0)->num_values())
        throw std::runtime_error("a row group has the invalid row count " +
                                 std::to_string(row_count));
      row_groups_.emplace_back(row_count, std::max<std::int64_t>(row_group->total_byte_size(), 0));
    }
  }

  std::span<const ParquetNode> get_columns() const override { return columns_; }
  std::span<const ParquetRowGroup> get_row_groups() const override { return row_groups_; }

  ParquetStatistics get_statistics(std::size_t row_group_index,
                                   std::size_t leaf_index) const override {
    const auto chunk = get_chunk_metadata(row_group_index, leaf_index);
    // They are null if the type has no order, or the file's writer is known to compute them
    // wrongly.
    const std::shared_ptr<parquet::Statistics> statistics = chunk->statistics();
    if (!statistics) return {};
    if (statistics->HasMinMax())
      return {.bounds = std::pair(statistics->EncodeMin(), statistics->EncodeMax())};
    return {.has_only_nulls =
                statistics->HasNullCount() && statistics->null_count() == chunk->num_values()};
  }

  std::unique_ptr<ParquetChunk> open_chunk(std::size_t row_group_index,
                                           std::size_t leaf_index) const override {
    const auto chunk = get_chunk_metadata(row_group_index, leaf_index);
    const parquet::ColumnDescriptor& descriptor =
        *metadata_->schema()->Column(static_cast<int>(leaf_index));
    if (chunk->crypto_metadata()) throw std::runtime_error("encrypted columns are not supported");
    if (!chunk->file_path().empty())
      throw std::runtime_error("its data is in another file, " + chunk->file_path());
    if (descriptor.max_repetition_level() == 0 &&
        std::cmp_not_equal(chunk->num_values(), row_groups_[row_group_index].row_count))
      throw std::runtime_error("a column chunk and its row group have different row counts");
    const bool is_always_compressed = metadata_->writer_version().VersionLt(
        parquet::ApplicationVersion::PARQUET_CPP_10353_FIXED_VERSION());
    return make_chunk_decoder(
        parquet::PageReader::Open(open_stream(*chunk), chunk->num_values(), chunk->compression(),
                                  properties_, descriptor, is_always_compressed),
        descriptor);
  }

 private:
  std::unique_ptr<parquet::ColumnChunkMetaData> get_chunk_metadata(std::size_t row_group_index,
                                                                   std::size_t leaf_index) const {
    auto chunk = metadata_->RowGroup(static_cast<int>(row_group_index))
                     ->ColumnChunk(static_cast<int>(leaf_index));
    if (chunk->type() != metadata_->schema()->Column(static_cast<int>(leaf_index))->physical_type())
      throw std::runtime_error("a column chunk and the schema have different types");
    return chunk;
  }

  std::shared_ptr<ChunkStream> open_stream(const parquet::ColumnChunkMetaData& chunk) const {
    // parquet-mr before 1.2.9 omits the header of the dictionary page from the size.
    constexpr std::int64_t max_omitted_size = 100;
    std::int64_t begin = chunk.data_page_offset();
    if (chunk.has_dictionary_page() && chunk.dictionary_page_offset() > 0)
      begin = std::min(begin, chunk.dictionary_page_offset());
    const std::int64_t size = chunk.total_compressed_size();
    const auto file_size = static_cast<std::int64_t>(source_.size);
    if (begin < 0 || size < 0 || size > file_size - begin)
      throw std::runtime_error("a column chunk extends beyond the end of the file");
    return std::make_shared<ChunkStream>(source_, begin,
                                         std::min(begin + size + max_omitted_size, file_size));
  }

  const ByteSource& source_;
  /// Arrow's default allocator retains freed memory, and reserves gigabytes of address space.
  parquet::ReaderProperties properties_{arrow::system_memory_pool()};
  std::shared_ptr<parquet::FileMetaData> metadata_;
  std::vector<ParquetNode> columns_;
  std::vector<ParquetRowGroup> row_groups_;
};

}  // namespace

MILLRACE_PARQUET_EXPORT const ParquetReaderEntries millrace_parquet_reader{
    .open_file = [](const ByteSource& source) -> std::unique_ptr<ParquetFile> {
      return std::make_unique<FileReader>(source);
    }};

}  // namespace millrace
