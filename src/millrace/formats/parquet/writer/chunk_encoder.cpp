#include "millrace/formats/parquet/writer/chunk_encoder.hpp"

#include <simdjson.h>

#include <algorithm>
#include <bit>

#include "millrace/columnar/column_buffer.hpp"
#include "millrace/formats/parquet/writer/integer_encodings.hpp"

namespace millrace::parquet_writer {
namespace {

/// After a dictionary of mostly unique values, this many chunks have none.
constexpr unsigned dictionary_retry_interval = 8;

bool supports_dictionary(PhysicalType type) { return type >= PhysicalType::int96; }

unsigned get_bit_width(std::size_t max_value) {
  return static_cast<unsigned>(std::bit_width(max_value));
}

bool is_valid_utf8(std::string_view text) { return simdjson::validate_utf8(text); }

/// Frees the memory of a `buffer` that exceeds `max_size`. Otherwise each column would retain that
/// of its largest page or chunk.
void clear_buffer(Buffer& buffer, std::size_t max_size) {
  if (buffer.size() > max_size) buffer = Buffer();
  buffer.clear();
}

}  // namespace

ChunkEncoder::ChunkEncoder(const ColumnLayout& layout, Levels max_levels, bool validates_utf8,
                           std::size_t buffer_bytes, EncoderContext& context)
    : layout_(layout),
      max_levels_(max_levels),
      validates_utf8_(validates_utf8),
      max_page_bytes_(std::clamp<std::size_t>(buffer_bytes / 4, 256, 512_KiB)),
      // The hash table of short values is several times as large as they are.
      max_dictionary_bytes_(std::min(buffer_bytes / 8, 1_MiB)),
      context_(context),
      bounds_(layout),
      uses_dictionary_(supports_dictionary(layout.physical_type)) {}

void ChunkEncoder::append_levels(const Column& column, std::size_t valid_count) {
  const std::size_t begin = std::exchange(level_count_, level_count_ + column.size());
  if (valid_count == column.size() && definition_levels_.empty()) return;
  definition_levels_.resize(level_count_, 1);
  for (std::size_t row = 0; row < column.size(); ++row)
    definition_levels_[begin + row] = column.is_null(row) ? 0 : 1;
}

void ChunkEncoder::append_integers(std::span<const std::int64_t> values) {
  value_count_ += values.size();
  bounds_.add_integers(values);
  if (layout_.physical_type != PhysicalType::boolean) return integers_.append_range(values);
  for (const std::int64_t value : values) indexes_.push_back(static_cast<std::uint32_t>(value));
}

template <class T>
void ChunkEncoder::append_floats(std::span<const T> values) {
  value_count_ += values.size();
  bounds_.add_floats(values);
  if (!uses_dictionary_)
    return plain_values_.append({std::bit_cast<const char*>(values.data()), values.size_bytes()});
  const std::span views = allocate_array<std::string_view>(context_.arena, values.size());
  std::ranges::transform(values, views.begin(), as_bytes_view<T>);
  append_to_dictionary(views);
}

template void ChunkEncoder::append_floats(std::span<const float>);
template void ChunkEncoder::append_floats(std::span<const double>);

void ChunkEncoder::append_byte_arrays(std::span<const std::string_view> values) {
  value_count_ += values.size();
  if (uses_dictionary_) return append_to_dictionary(values);
  append_plain(values, plain_values_);
}

void ChunkEncoder::end_rows() {
  if (uses_dictionary_ && dictionary_values_.size() > max_dictionary_bytes_) {
    flush_page();
    uses_dictionary_ = false;
    if (2 * dictionary_.size() > chunk_.metadata.level_count - chunk_.metadata.null_count)
      plain_chunk_count_ = dictionary_retry_interval;
  }
  if (plain_values_.size() + level_count_ * sizeof(std::int64_t) >= max_page_bytes_) flush_page();
}

StagedChunk ChunkEncoder::finish_chunk(StagingFile& file) {
  flush_page();
  chunk_.file_offset = file.size;
  if (chunk_.metadata.page_counts[std::to_underlying(PageKind::dictionary_indexes)] != 0) {
    file.append(compress_page(PageKind::dictionary, dictionary_.size(), dictionary_values_.view()));
    chunk_.metadata.dictionary_size = file.size - chunk_.file_offset;
  }
  file.append(pages_.view());
  bounds_.write_to(chunk_.metadata);

  context_.buffered_bytes -= pages_.size();
  clear_buffer(pages_, 16 * max_page_bytes_);
  bounds_ = ValueBounds(layout_);
  dictionary_.clear();
  dictionary_values_.clear_and_shrink();
  uses_dictionary_ = supports_dictionary(layout_.physical_type) && plain_chunk_count_ == 0;
  if (plain_chunk_count_ != 0) --plain_chunk_count_;
  return std::exchange(chunk_, {});
}

void ChunkEncoder::append_to_dictionary(std::span<const std::string_view> values) {
  context_.new_values.clear();
  for (std::size_t begin = 0; begin < values.size(); begin += HashIndex::batch_size) {
    dictionary_.add_values(
        values.subspan(begin, std::min(HashIndex::batch_size, values.size() - begin)),
        context_.lookup_batch, indexes_, context_.new_values);
  }
  append_plain(context_.new_values, dictionary_values_);
}

void ChunkEncoder::append_plain(std::span<const std::string_view> values, Buffer& output) {
  if (layout_.physical_type >= PhysicalType::byte_array) bounds_.add_byte_arrays(values);
  if (layout_.physical_type != PhysicalType::byte_array) {
    for (const std::string_view value : values) output.append(value);
    return;
  }
  std::size_t total_size = 0;
  std::size_t all_size_bits = 0;
  for (const std::string_view value : values) {
    total_size += sizeof(std::uint32_t) + value.size();
    all_size_bits |= value.size();
  }
  char* const begin = output.prepare_append(total_size);
  for (char* next = begin; const std::string_view value : values) {
    store(next, static_cast<std::uint32_t>(value.size()));
    next = copy_to_padded(next + sizeof(std::uint32_t), value);
  }
  output.commit_append(begin + total_size);
  if (!validates_utf8_) return;
  // Sizes that are ASCII bytes can be validated together with the values.
  chunk_.has_invalid_utf8 |= all_size_bits < 0x80 ? !is_valid_utf8({begin, total_size})
                                                  : !std::ranges::all_of(values, is_valid_utf8);
}

/// Empty `levels` all equal `max_level`.
void ChunkEncoder::append_level_runs(std::span<const std::uint32_t> levels,
                                     std::uint32_t max_level) const {
  if (max_level == 0) return;
  Buffer& page = context_.page;
  page.append(as_bytes_view(std::uint32_t{0}));
  const std::size_t begin = page.size();
  if (levels.empty()) append_repeated_run(max_level, level_count_, get_bit_width(max_level), page);
  append_hybrid_runs(levels, get_bit_width(max_level), page);
  store(page.data() + begin - sizeof(std::uint32_t),
        static_cast<std::uint32_t>(page.size() - begin));
}

PageKind ChunkEncoder::append_page_values() const {
  Buffer& page = context_.page;
  if (uses_dictionary_) {
    const unsigned bit_width = get_bit_width(std::max(dictionary_.size(), 2UZ) - 1);
    page.push_back(static_cast<char>(bit_width));
    append_hybrid_runs(indexes_, bit_width, page);
    return PageKind::dictionary_indexes;
  }
  if (!integers_.empty()) {
    append_deltas(integers_, layout_.physical_type == PhysicalType::int32 ? 32 : 64, page);
    return PageKind::delta;
  }
  append_bit_packed(indexes_, 1, page);
  page.append(plain_values_.view());
  return PageKind::plain;
}

void ChunkEncoder::flush_page() {
  if (level_count_ == 0) return;
  append_level_runs(repetition_levels_, max_levels_.repetition);
  append_level_runs(definition_levels_, max_levels_.definition);
  const PageKind kind = append_page_values();
  const std::string_view page = compress_page(kind, level_count_, context_.page.view());
  pages_.append(page);
  context_.buffered_bytes += page.size();
  clear_buffer(context_.page, 8_MiB);

  chunk_.metadata.level_count += level_count_;
  chunk_.metadata.null_count += level_count_ - value_count_;
  level_count_ = value_count_ = 0;
  definition_levels_.clear();
  repetition_levels_.clear();
  integers_.clear();
  indexes_.clear();
  clear_buffer(plain_values_, 8 * max_page_bytes_);
}

std::string_view ChunkEncoder::compress_page(PageKind kind, std::size_t count,
                                             std::string_view content) {
  const PageCompressor::Page page = context_.call_module(
      [&] { return context_.compressor->compress_page(kind, count, content); });
  chunk_.metadata.size += page.bytes.size();
  chunk_.metadata.uncompressed_size += page.uncompressed_size;
  ++chunk_.metadata.page_counts.at(std::to_underlying(kind));
  return page.bytes;
}

}  // namespace millrace::parquet_writer
