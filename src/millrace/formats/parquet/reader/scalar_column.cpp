// Reads a column that has one level per row.
#include <algorithm>

#include "millrace/columnar/column_buffer.hpp"
#include "millrace/formats/parquet/reader/column_reader.hpp"
#include "millrace/formats/parquet/reader/leaf_reader.hpp"

namespace millrace {
namespace {

class ScalarColumnReader final : public ParquetColumnReader {
 public:
  ScalarColumnReader(const ParquetFile& file, std::size_t row_group_index, const ParquetNode& leaf)
      : leaf_reader_(file, row_group_index, leaf), definition_level_(leaf.definition_level) {}

  std::size_t prepare_rows(std::size_t max_row_count, std::size_t max_bytes) override {
    const std::size_t level_count = leaf_reader_.prepare_block(max_bytes);
    if (level_count == 0) throw_missing_values();
    return std::min(level_count, max_row_count);
  }

  void skip_rows(std::uint64_t row_count) override {
    ParquetColumnReader::skip_rows(row_count - leaf_reader_.skip_pages(row_count));
  }

 private:
  Column take_rows(std::size_t row_count) override {
    const ParquetLeafReader::Block block = leaf_reader_.read_block(row_count);
    return block.definitions == nullptr
               ? block.values
               : insert_nulls(block.values, {block.definitions, row_count});
  }

  Column insert_nulls(const Column& values, std::span<const std::int16_t> definitions) {
    arena_.clear();
    const std::size_t row_count = definitions.size();
    const std::span validity = allocate_array<std::uint64_t>(arena_, row_count / 64 + 1);
    const std::span valid_rows = allocate_array<std::uint16_t>(arena_, row_count);
    std::size_t valid_count = 0;
    for (std::size_t word = 0; word < validity.size(); ++word) {
      std::uint64_t bits = 0;
      for (std::size_t row = word * 64; row < std::min(word * 64 + 64, row_count); ++row) {
        const std::uint64_t is_valid = definitions[row] == definition_level_ ? 1 : 0;
        bits |= is_valid << row % 64;
        valid_rows[valid_count] = static_cast<std::uint16_t>(row);
        valid_count += is_valid;
      }
      validity[word] = bits;
    }

    const auto scatter_values = [&]<class T>(std::span<const T> dense) {
      const std::span cells = allocate_array<T>(arena_, row_count);
      std::ranges::fill(cells, T{});
      for (std::size_t i = 0; i < dense.size(); ++i) cells[valid_rows[i]] = dense[i];
      return cells;
    };
    Column column = visit_type(values.type(), [&]<class T>() {
      return Column(values.type(), scatter_values(values.get_values<T>()).data(), row_count,
                    validity.data());
    });
    if (const DictionaryHint* const dictionary = values.get_dictionary()) {
      dictionary_ = {dictionary->id, dictionary->values, scatter_values(dictionary->indexes)};
      column.set_dictionary(&dictionary_);
    }
    return column;
  }

  ParquetLeafReader leaf_reader_;
  std::int16_t definition_level_;
  DictionaryHint dictionary_;
  Arena arena_;
};

}  // namespace

std::unique_ptr<ParquetColumnReader> open_scalar_column(const ParquetFile& file,
                                                        std::size_t row_group_index,
                                                        const ParquetNode& node) {
  return std::make_unique<ScalarColumnReader>(file, row_group_index, node);
}

}  // namespace millrace
