// The module's implementation of writer_entries.hpp.
#include <arrow/io/memory.h>
#include <arrow/memory_pool.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include <map>

#include "millrace/formats/parquet/module/output_schema.hpp"
#include "millrace/formats/parquet/module_loader.hpp"
#include "millrace/formats/parquet/writer_entries.hpp"

namespace millrace::parquet_writer {
namespace {

constexpr auto codec = parquet::Compression::ZSTD;
/// The fastest level that still entropy-codes literals.
constexpr int compression_level = 1;

/// Indexed by PageKind.
constexpr std::array page_encodings{parquet::Encoding::PLAIN, parquet::Encoding::RLE_DICTIONARY,
                                    parquet::Encoding::PLAIN,
                                    parquet::Encoding::DELTA_BINARY_PACKED};

/// Unlike arrow::io::BufferOutputStream, it keeps its memory from page to page.
struct StringSink final : arrow::io::OutputStream {
  using OutputStream::Write;
  arrow::Status Write(const void* data, std::int64_t size) override {
    bytes.append(static_cast<const char*>(data), static_cast<std::size_t>(size));
    return {};
  }
  arrow::Result<std::int64_t> Tell() const override { return std::ssize(bytes); }
  arrow::Status Close() override { return {}; }
  bool closed() const override { return false; }

  std::string bytes;
};

class ZstdPageCompressor final : public PageCompressor {
 public:
  Page compress_page(PageKind kind, std::size_t level_count, std::string_view content) override {
    sink_->bytes.clear();
    const auto buffer = std::make_shared<arrow::Buffer>(content);
    const auto count = static_cast<std::int32_t>(level_count);
    const auto encoding = page_encodings.at(std::to_underlying(kind));
    std::int64_t uncompressed_size = 0;
    if (kind == PageKind::dictionary) {
      uncompressed_size = writer_->WriteDictionaryPage({buffer, count, encoding});
    } else {
      writer_->Compress(*buffer, compressed_.get());
      uncompressed_size = writer_->WriteDataPage(
          parquet::DataPageV1(compressed_, count, encoding, parquet::Encoding::RLE,
                              parquet::Encoding::RLE, buffer->size()));
    }
    return {sink_->bytes, static_cast<std::uint64_t>(uncompressed_size)};
  }

 private:
  std::shared_ptr<StringSink> sink_ = std::make_shared<StringSink>();
  std::shared_ptr<arrow::ResizableBuffer> compressed_ =
      parquet::AllocateBuffer(arrow::system_memory_pool());
  /// It is never closed, so it needs no metadata builder.
  std::unique_ptr<parquet::PageWriter> writer_ = parquet::PageWriter::Open(
      sink_, codec, nullptr, -1, -1, arrow::system_memory_pool(), false, nullptr, nullptr, false,
      nullptr, nullptr, parquet::CodecOptions(compression_level));
};

template <class ParquetType>
class TypedChunkReader final : public ChunkReader {
  using Value = ParquetType::c_type;
  static constexpr bool has_byte_arrays = std::is_same_v<Value, parquet::ByteArray>;
  using Cell = std::conditional_t<has_byte_arrays, std::string_view, Value>;
  static constexpr std::size_t capacity = RecordBatch::max_row_count;

 public:
  TypedChunkReader(bool is_optional, std::string_view chunk, std::uint64_t row_count)
      : descriptor_(
            parquet::schema::PrimitiveNode::Make(
                "", is_optional ? parquet::Repetition::OPTIONAL : parquet::Repetition::REQUIRED,
                ParquetType::type_num),
            is_optional ? 1 : 0, 0) {
    auto pages = parquet::PageReader::Open(
        std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(chunk)),
        static_cast<std::int64_t>(row_count), codec,
        parquet::ReaderProperties(arrow::system_memory_pool()), descriptor_);
    reader_ = std::static_pointer_cast<parquet::TypedColumnReader<ParquetType>>(
        parquet::ColumnReader::Make(&descriptor_, std::move(pages), arrow::system_memory_pool()));
    levels_.fill(1);  // A required column has no levels.
  }

  Column read_cells(std::size_t max_row_count, std::size_t max_bytes) override {
    std::size_t row_count = 0;
    bytes_.clear();
    validity_.fill(0);
    while (row_count < max_row_count && bytes_.size() < max_bytes && reader_->HasNext())
      row_count = read_from_page(row_count, max_row_count);
    if constexpr (has_byte_arrays) {
      bytes_.append(padding, '\0');
      for (std::size_t row = 0, offset = 0; row < row_count; offset += sizes_[row++])
        cells_[row] = {bytes_.data() + offset, sizes_[row]};
      return {DataType::binary, cells_.data(), row_count, validity_.data()};
    } else {
      return {data_type_of<Cell>, cells_.data(), row_count, validity_.data()};
    }
  }

 private:
  /// Reads rows from `row` up to at most `end_row`, and returns the next row.
  std::size_t read_from_page(std::size_t row, std::size_t end_row) {
    std::int64_t value_count = 0;
    const auto level_count = static_cast<std::size_t>(
        reader_->ReadBatch(static_cast<std::int64_t>(end_row - row), levels_.data(), nullptr,
                           values_.data(), &value_count));
    for (std::size_t index = 0, value_index = 0; index < level_count; ++index, ++row) {
      const Value value = levels_[index] != 0 ? values_[value_index++] : Value();
      validity_[row / 64] |= static_cast<std::uint64_t>(levels_[index]) << row % 64;
      if constexpr (has_byte_arrays) {
        bytes_ += std::string_view(value);  // The next page invalidates `value`.
        sizes_[row] = value.len;
      } else {
        cells_[row] = value;
      }
    }
    return row;
  }

  parquet::ColumnDescriptor descriptor_;
  std::shared_ptr<parquet::TypedColumnReader<ParquetType>> reader_;
  std::array<std::int16_t, capacity> levels_{};
  std::array<Value, capacity> values_{};
  std::array<Cell, capacity> cells_{};
  std::array<std::uint64_t, capacity / 64> validity_{};
  std::array<std::size_t, capacity> sizes_{};
  std::string bytes_;
};

std::unique_ptr<ChunkReader> open_chunk(const ColumnLayout& layout, std::string_view chunk,
                                        std::uint64_t row_count) {
  const auto open_as = [&]<class ParquetType>(ParquetType) -> std::unique_ptr<ChunkReader> {
    return std::make_unique<TypedChunkReader<ParquetType>>(layout.is_optional, chunk, row_count);
  };
  switch (layout.physical_type) {
    case PhysicalType::boolean:
      return open_as(parquet::BooleanType());
    case PhysicalType::int32:
      return open_as(parquet::Int32Type());
    case PhysicalType::int64:
      return open_as(parquet::Int64Type());
    case PhysicalType::float32:
      return open_as(parquet::FloatType());
    case PhysicalType::float64:
      return open_as(parquet::DoubleType());
    default:
      return open_as(parquet::ByteArrayType());
  }
}

void describe_chunk(const ChunkMetadata& chunk, std::int64_t offset,
                    parquet::ColumnChunkMetaDataBuilder& builder) {
  const auto to_signed = [](std::uint64_t value) { return static_cast<std::int64_t>(value); };
  parquet::EncodedStatistics statistics;
  statistics.set_null_count(to_signed(chunk.null_count));
  statistics.set_is_signed(builder.descr()->sort_order() == parquet::SortOrder::SIGNED);
  if (chunk.has_bounds) {
    statistics.set_min(chunk.min).set_max(chunk.max);
    statistics.is_min_value_exact = statistics.is_max_value_exact = true;
  }
  builder.SetStatistics(statistics);
  std::map<parquet::Encoding::type, std::int32_t> dictionary_page_counts;
  std::map<parquet::Encoding::type, std::int32_t> data_page_counts;
  for (std::size_t kind = 0; kind < page_encodings.size(); ++kind) {
    auto& counts = kind == std::to_underlying(PageKind::dictionary) ? dictionary_page_counts
                                                                    : data_page_counts;
    if (chunk.page_counts[kind] != 0) counts[page_encodings[kind]] = chunk.page_counts[kind];
  }
  const bool has_dictionary = chunk.dictionary_size != 0;
  builder.Finish(to_signed(chunk.level_count), has_dictionary ? offset : 0, -1,
                 offset + to_signed(chunk.dictionary_size), to_signed(chunk.size),
                 to_signed(chunk.uncompressed_size), has_dictionary,
                 has_dictionary && data_page_counts.size() > 1, dictionary_page_counts,
                 data_page_counts);
}

std::string serialize_footer(std::span<const OutputColumn> columns,
                             std::span<const RowGroupMetadata> row_groups,
                             std::string_view writer_version) {
  const FileSchema schema(columns);
  // parquet-java ignores the statistics of strings unless this has the form that it parses.
  const std::string writer_name =
      "millrace version " + std::string(writer_version) + " (build libparquet)";
  const auto builder = parquet::FileMetaDataBuilder::Make(
      &schema.descriptor,
      parquet::WriterProperties::Builder().compression(codec)->created_by(writer_name)->build());
  std::int64_t offset = std::ssize(magic_number);
  for (const RowGroupMetadata& row_group : row_groups) {
    parquet::RowGroupMetaDataBuilder* const group_builder = builder->AppendRowGroup();
    group_builder->set_num_rows(static_cast<std::int64_t>(row_group.row_count));
    std::uint64_t uncompressed_size = 0;
    for (const ChunkMetadata& chunk : row_group.chunks) {
      describe_chunk(chunk, offset, *group_builder->NextColumnChunk());
      offset += static_cast<std::int64_t>(chunk.size);
      uncompressed_size += chunk.uncompressed_size;
    }
    group_builder->Finish(static_cast<std::int64_t>(uncompressed_size));
  }
  StringSink sink;
  parquet::WriteFileMetaData(*builder->Finish(schema.metadata), &sink);
  return std::move(sink.bytes);
}

std::unique_ptr<PageCompressor> create_compressor() {
  return std::make_unique<ZstdPageCompressor>();
}

}  // namespace

MILLRACE_PARQUET_EXPORT const WriterEntries millrace_parquet_writer_entries{
    get_layout, create_compressor, open_chunk, serialize_footer};

}  // namespace millrace::parquet_writer
