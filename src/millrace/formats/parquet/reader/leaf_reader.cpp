#include "millrace/formats/parquet/reader/leaf_reader.hpp"

#include <algorithm>
#include <format>
#include <stdexcept>

#include "millrace/columnar/column_buffer.hpp"
#include "millrace/formats/parquet/reader/value_conversion.hpp"
#include "millrace/util/error.hpp"

namespace millrace {

ParquetLeafReader::ParquetLeafReader(const ParquetFile& file, std::size_t row_group_index,
                                     const ParquetNode& leaf)
    : leaf_(leaf), chunk_(file.open_chunk(row_group_index, leaf.first_leaf_index)) {}

std::size_t ParquetLeafReader::prepare_block(std::size_t max_bytes) {
  page_ = chunk_->prepare_page();
  if (page_.level_count == 0) return 0;
  if (page_.is_dictionary_encoded && dictionary_.id == 0) load_dictionary();
  const std::size_t value_bytes =
      page_.is_dictionary_encoded ? max_entry_bytes_ : page_.bytes_per_level;
  if (value_bytes > max_record_size)
    throw std::runtime_error("a value is longer than the limit of 1 GiB");
  return std::min(
      {page_.level_count, ParquetChunk::max_level_count, max_bytes / (value_bytes + 1) + 1});
}

ParquetLeafReader::Block ParquetLeafReader::read_block(std::size_t level_count) {
  block_arena_.clear();
  // No physical type is larger than a view.
  void* const values = allocate_array<std::string_view>(block_arena_, level_count).data();
  const std::size_t value_count =
      chunk_->read_levels(level_count, definitions_.data(), repetitions_.data(), values);
  return {.level_count = level_count,
          .definitions = value_count == level_count ? nullptr : definitions_.data(),
          .repetitions = repetitions_.data(),
          .values = page_.is_dictionary_encoded
                        ? look_up_values({static_cast<const std::int32_t*>(values), value_count})
                        : convert_parquet_values(leaf_, values, value_count, block_arena_)};
}

void ParquetLeafReader::load_dictionary() {
  const ParquetChunk::Dictionary entries = chunk_->get_dictionary();
  dictionary_.id = allocate_dictionary_id();
  dictionary_.values =
      convert_parquet_values(leaf_, entries.values, entries.size, dictionary_arena_);
  if (!is_variable_size(leaf_.field.type)) return;
  for (const std::string_view entry : dictionary_.values.get_values<std::string_view>())
    max_entry_bytes_ = std::max(max_entry_bytes_, entry.size());
}

Column ParquetLeafReader::look_up_values(std::span<const std::int32_t> indexes) {
  // A separate, branch-free pass, so that it is vectorized.
  const auto entry_count = static_cast<std::uint32_t>(dictionary_.values.size());
  std::uint32_t invalid_count = 0;
  for (const std::int32_t index : indexes)
    invalid_count += static_cast<std::uint32_t>(index) >= entry_count ? 1 : 0;
  if (invalid_count != 0)
    throw std::runtime_error(
        std::format("an index exceeds the size of its dictionary, {}", entry_count));

  Column column = visit_type(leaf_.field.type, [&]<class T>() {
    const T* const entries = dictionary_.values.get_values<T>().data();
    const std::span cells = allocate_array<T>(block_arena_, indexes.size());
#pragma GCC unroll 4
    for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = entries[indexes[i]];
    return Column(leaf_.field.type, cells.data(), cells.size());
  });
  dictionary_.indexes = indexes;
  column.set_dictionary(&dictionary_);
  return column;
}

}  // namespace millrace
