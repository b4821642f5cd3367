#include "millrace/formats/parquet/module/chunk_decoder.hpp"

#include <arrow/memory_pool.h>
#include <parquet/column_page.h>
#include <parquet/encoding.h>

#include <algorithm>
#include <array>
#include <functional>
#include <stdexcept>

namespace millrace {
namespace {

using PageBytes = std::span<const std::uint8_t>;

/// Decodes up to `count` values in the form of their ParquetPhysicalType, and returns how many.
using ValueDecoder = std::function<int(void* values, int count)>;

void require_valid_page(bool is_valid, const char* reason) {
  if (!is_valid) throw std::runtime_error(reason);
}

template <class Type>
ValueDecoder wrap_value_decoder(const std::shared_ptr<parquet::Decoder>& untyped, int fixed_size) {
  using Value = Type::c_type;
  auto decoder = std::dynamic_pointer_cast<parquet::TypedDecoder<Type>>(untyped);
  if constexpr (requires(Value value) { value.ptr; }) {
    return [decoder, fixed_size, arrays = std::vector<Value>()](void* values, int count) mutable {
      arrays.resize(static_cast<std::size_t>(count));
      count = decoder->Decode(arrays.data(), count);
      auto* views = static_cast<std::string_view*>(values);
      for (const Value& array : std::span(arrays).first(static_cast<std::size_t>(count))) {
        auto size = static_cast<std::size_t>(fixed_size);
        if constexpr (requires { array.len; }) size = array.len;
        *views++ = {std::bit_cast<const char*>(array.ptr), size};
      }
      return count;
    };
  } else {
    return [decoder](void* values, int count) {
      return decoder->Decode(static_cast<Value*>(values), count);
    };
  }
}

ValueDecoder make_value_decoder(const parquet::ColumnDescriptor& descriptor,
                                parquet::Encoding::type encoding, int max_count, PageBytes bytes) {
  // In the order of parquet::Type.
  static constexpr std::array wrappers{
      wrap_value_decoder<parquet::BooleanType>,   wrap_value_decoder<parquet::Int32Type>,
      wrap_value_decoder<parquet::Int64Type>,     wrap_value_decoder<parquet::Int96Type>,
      wrap_value_decoder<parquet::FloatType>,     wrap_value_decoder<parquet::DoubleType>,
      wrap_value_decoder<parquet::ByteArrayType>, wrap_value_decoder<parquet::FLBAType>};
  const std::shared_ptr decoder = parquet::MakeDecoder(descriptor.physical_type(), encoding,
                                                       &descriptor, arrow::system_memory_pool());
  decoder->SetData(max_count, bytes.data(), static_cast<int>(bytes.size()));
  return wrappers.at(descriptor.physical_type())(decoder, descriptor.type_length());
}

ValueDecoder make_index_decoder(int max_count, PageBytes bytes) {
  const std::shared_ptr decoder =
      parquet::MakeDictDecoder<parquet::Int32Type>(nullptr, arrow::system_memory_pool());
  decoder->SetData(max_count, bytes.data(), static_cast<int>(bytes.size()));
  return [decoder](void* indexes, int count) {
    return decoder->DecodeIndices(count, static_cast<std::int32_t*>(indexes));
  };
}

/// Whether the RLE-encoded `levels` are one run of `count` times `level`.
bool is_single_run(PageBytes levels, std::size_t count, std::int16_t level) {
  std::vector<std::uint8_t> run;
  for (count *= 2; count >= 0x80; count >>= 7)
    run.push_back(static_cast<std::uint8_t>(count | 0x80));
  run.push_back(static_cast<std::uint8_t>(count));
  run.push_back(static_cast<std::uint8_t>(level));
  return level <= UINT8_MAX && std::ranges::equal(levels, run);
}

class ChunkDecoder final : public ParquetChunk {
 public:
  ChunkDecoder(std::unique_ptr<parquet::PageReader> pages,
               const parquet::ColumnDescriptor& descriptor)
      : pages_(std::move(pages)),
        descriptor_(descriptor),
        max_definition_(descriptor.max_definition_level()),
        max_repetition_(descriptor.max_repetition_level()) {
    pages_->set_data_page_filter([this](const parquet::DataPageStats& page) {
      if (levels_to_skip_ == 0 || std::cmp_less(levels_to_skip_, page.num_values)) return false;
      levels_to_skip_ -= static_cast<std::uint64_t>(page.num_values);
      return true;
    });
  }

  ParquetPage prepare_page() override {
    while (unread_.level_count == 0 && (page_ = pages_->NextPage())) {
      if (page_->type() == parquet::PageType::DICTIONARY_PAGE) {
        load_dictionary(dynamic_cast<const parquet::DictionaryPage&>(*page_));
      } else if (const auto* data_page = dynamic_cast<const parquet::DataPage*>(page_.get())) {
        load_data_page(*data_page);
      }
    }
    return unread_;
  }

  std::uint64_t skip_pages(std::uint64_t level_count) override {
    if (level_count < unread_.level_count) return 0;
    levels_to_skip_ = level_count - std::exchange(unread_.level_count, 0);
    prepare_page();
    return level_count - std::exchange(levels_to_skip_, 0);
  }

  std::size_t read_levels(std::size_t level_count, std::int16_t* definitions,
                          std::int16_t* repetitions, void* values) override {
    const auto count = static_cast<int>(level_count);
    int value_count = count;
    if (max_repetition_ > 0) {
      require_valid_page(repetition_decoder_.Decode(count, repetitions) == count,
                         "a page has too few repetition levels");
    }
    if (may_have_nulls_) {
      require_valid_page(definition_decoder_.Decode(count, definitions) == count,
                         "a page has too few definition levels");
      value_count = static_cast<int>(std::count(definitions, definitions + count, max_definition_));
    }
    require_valid_page(value_count == 0 || decode_values_(values, value_count) == value_count,
                       "a page has too few values");
    unread_.level_count -= level_count;
    return static_cast<std::size_t>(value_count);
  }

  Dictionary get_dictionary() const override {
    return {dictionary_values_->data(), dictionary_size_};
  }

 private:
  void load_dictionary(const parquet::DictionaryPage& page) {
    require_valid_page(!dictionary_values_, "a column chunk has several dictionaries");
    const int count = page.num_values();
    require_valid_page(count >= 0 && count / 8 <= page.size(), "a dictionary has too few values");
    dictionary_size_ = static_cast<std::size_t>(count);
    // The page reader reuses the memory of the page.
    dictionary_bytes_.assign(page.data(), page.data() + page.size());
    dictionary_values_ = parquet::AllocateBuffer(arrow::system_memory_pool(),
                                                 count * std::int64_t{sizeof(std::string_view)});
    if (count == 0) return;
    const ValueDecoder decode =
        make_value_decoder(descriptor_, parquet::Encoding::PLAIN, count, dictionary_bytes_);
    require_valid_page(decode(dictionary_values_->mutable_data(), count) == count,
                       "a dictionary has too few values");
  }

  void load_data_page(const parquet::DataPage& page) {
    const int count = page.num_values();
    if (count <= 0) return;
    const PageBytes bytes(page.data(), static_cast<std::size_t>(page.size()));
    const parquet::Encoding::type encoding = page.encoding();
    unread_ = {.level_count = static_cast<std::size_t>(count),
               .bytes_per_level = static_cast<std::size_t>(page.size() / count),
               .is_dictionary_encoded = encoding == parquet::Encoding::RLE_DICTIONARY ||
                                        encoding == parquet::Encoding::PLAIN_DICTIONARY};
    may_have_nulls_ = max_definition_ > 0;
    const PageBytes values =
        page.type() == parquet::PageType::DATA_PAGE
            ? load_levels(dynamic_cast<const parquet::DataPageV1&>(page), bytes)
            : load_levels(dynamic_cast<const parquet::DataPageV2&>(page), bytes);
    require_valid_page(!unread_.is_dictionary_encoded || dictionary_values_,
                       "a dictionary-encoded page has no dictionary");
    decode_values_ = unread_.is_dictionary_encoded
                         ? make_index_decoder(count, values)
                         : make_value_decoder(descriptor_, encoding, count, values);
  }

  /// These return the bytes that follow the levels.
  PageBytes load_levels(const parquet::DataPageV1& page, PageBytes bytes) {
    const auto consume_levels = [&](parquet::LevelDecoder& decoder,
                                    parquet::Encoding::type encoding, std::int16_t max_level) {
      const auto size = static_cast<std::size_t>(decoder.SetData(
          encoding, max_level, page.num_values(), bytes.data(), static_cast<int>(bytes.size())));
      require_valid_page(size <= bytes.size(), "the levels of a page exceed its size");
      return std::exchange(bytes, bytes.subspan(size)).first(size);
    };
    if (max_repetition_ > 0)
      consume_levels(repetition_decoder_, page.repetition_level_encoding(), max_repetition_);
    if (max_definition_ > 0) {
      const parquet::Encoding::type encoding = page.definition_level_encoding();
      const PageBytes levels = consume_levels(definition_decoder_, encoding, max_definition_);
      may_have_nulls_ = encoding != parquet::Encoding::RLE ||
                        !is_single_run(levels.subspan(sizeof(std::int32_t)), unread_.level_count,
                                       max_definition_);
    }
    return bytes;
  }

  PageBytes load_levels(const parquet::DataPageV2& page, PageBytes bytes) {
    const auto consume_levels = [&](parquet::LevelDecoder& decoder, std::int32_t level_bytes,
                                    std::int16_t max_level) {
      const auto size = static_cast<std::size_t>(level_bytes);
      require_valid_page(size <= bytes.size(), "the levels of a page exceed its size");
      if (max_level > 0) decoder.SetDataV2(level_bytes, max_level, page.num_values(), bytes.data());
      return std::exchange(bytes, bytes.subspan(size)).first(size);
    };
    consume_levels(repetition_decoder_, page.repetition_levels_byte_length(), max_repetition_);
    const PageBytes levels =
        consume_levels(definition_decoder_, page.definition_levels_byte_length(), max_definition_);
    if (is_single_run(levels, unread_.level_count, max_definition_)) may_have_nulls_ = false;
    return bytes;
  }

  std::unique_ptr<parquet::PageReader> pages_;
  const parquet::ColumnDescriptor& descriptor_;
  std::int16_t max_definition_;
  std::int16_t max_repetition_;
  std::uint64_t levels_to_skip_ = 0;

  std::vector<std::uint8_t> dictionary_bytes_;
  /// Null until the dictionary page is read.
  std::shared_ptr<arrow::Buffer> dictionary_values_;
  std::size_t dictionary_size_ = 0;

  std::shared_ptr<parquet::Page> page_;
  ParquetPage unread_;
  bool may_have_nulls_ = false;
  parquet::LevelDecoder definition_decoder_;
  parquet::LevelDecoder repetition_decoder_;
  ValueDecoder decode_values_;
};

}  // namespace

std::unique_ptr<ParquetChunk> make_chunk_decoder(std::unique_ptr<parquet::PageReader> pages,
                                                 const parquet::ColumnDescriptor& descriptor) {
  return std::make_unique<ChunkDecoder>(std::move(pages), descriptor);
}

}  // namespace millrace
