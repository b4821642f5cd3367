// Assembles lists, structs and maps from the definition and repetition levels of their leaves.
#include <algorithm>
#include <stdexcept>
#include <vector>

#include "millrace/columnar/column_buffer.hpp"
#include "millrace/columnar/nested.hpp"
#include "millrace/formats/parquet/reader/column_reader.hpp"
#include "millrace/formats/parquet/reader/leaf_reader.hpp"

namespace millrace {
namespace {

/// Iterates over the levels of a leaf.
class LevelCursor {
 public:
  LevelCursor(const ParquetFile& file, std::size_t row_group_index, const ParquetNode& leaf)
      : reader_(std::make_unique<ParquetLeafReader>(file, row_group_index, leaf)),
        max_definition_(leaf.definition_level) {}

  /// The functions below require that it returned true.
  bool has_level() { return level_index_ < block_.level_count || load_block(); }

  int get_definition() const {
    return block_.definitions == nullptr ? max_definition_ : block_.definitions[level_index_];
  }
  int get_repetition() const { return block_.repetitions[level_index_]; }

  void skip_level() {
    if (get_definition() == max_definition_) ++value_index_;
    ++level_index_;
  }

  void copy_value(NestedWriter& writer) {
    if (get_definition() == max_definition_) {
      writer.append_cell(block_.values, value_index_);
    } else {
      writer.append_null();
    }
    skip_level();
  }

 private:
  bool load_block() {
    const std::size_t level_count = reader_->prepare_block(1_MiB);
    block_ = level_count == 0 ? ParquetLeafReader::Block() : reader_->read_block(level_count);
    level_index_ = value_index_ = 0;
    return level_count != 0;
  }

  std::unique_ptr<ParquetLeafReader> reader_;
  int max_definition_;
  ParquetLeafReader::Block block_;
  std::size_t level_index_ = 0;
  std::size_t value_index_ = 0;
};

class NestedColumnReader final : public ParquetColumnReader {
 public:
  NestedColumnReader(const ParquetFile& file, std::size_t row_group_index, const ParquetNode& root)
      : root_(root) {
    open_leaves(file, row_group_index, root);
  }

  std::size_t prepare_rows(std::size_t max_row_count, std::size_t max_bytes) override {
    if (taken_count_ == cells_.size()) {
      cells_.clear();
      arena_.clear();
      taken_count_ = 0;
      while (cells_.size() < max_row_count && arena_.used() <= max_bytes)
        cells_.push_back(assemble_row());
    }
    return std::min(cells_.size() - taken_count_, max_row_count);
  }

 private:
  void open_leaves(const ParquetFile& file, std::size_t row_group_index, const ParquetNode& node) {
    if (node.is_leaf()) cursors_.emplace_back(file, row_group_index, node);
    for (const ParquetNode& child : node.children) open_leaves(file, row_group_index, child);
  }

  Column take_rows(std::size_t row_count) override {
    const std::span cells = std::span(cells_).subspan(taken_count_, row_count);
    taken_count_ += row_count;
    return {
        DataType::nested, cells.data(), row_count,
        build_validity(row_count, arena_, [&](std::size_t row) { return !cells[row].empty(); })};
  }

  /// Returns an empty view for a null.
  std::string_view assemble_row() {
    for (LevelCursor& cursor : cursors_)
      if (require_level(cursor).get_repetition() != 0)
        throw std::runtime_error("the repetition levels of a nested column are inconsistent");
    if (is_null(root_)) {
      skip_levels(root_);
      return {};
    }
    append_node(root_);
    return writer_.finish_value(arena_);
  }

  void append_node(const ParquetNode& node) {
    LevelCursor& cursor = require_level(get_cursors(node).front());
    if (node.is_leaf()) return cursor.copy_value(writer_);
    if (is_null(node)) {
      writer_.append_null();
      return skip_levels(node);
    }
    writer_.begin_container(node.field.nested_kind);
    if (node.field.nested_kind == NestedKind::structure) {
      for (const ParquetNode& child : node.children) {
        writer_.append_name(child.field.name);
        append_node(child);
      }
    } else if (cursor.get_definition() < node.definition_level) {
      skip_levels(node);
    } else {
      for (bool has_element = true; has_element;) {
        for (const ParquetNode& child : node.children) append_node(child);
        has_element = cursor.has_level() && cursor.get_repetition() == node.repetition_level;
      }
    }
    writer_.end_container();
  }

  bool is_null(const ParquetNode& container) {
    const bool can_be_empty = container.field.nested_kind != NestedKind::structure;
    return get_cursors(container).front().get_definition() <
           container.definition_level - (can_be_empty ? 1 : 0);
  }

  /// A null or empty container has one level in each of its leaves.
  void skip_levels(const ParquetNode& container) {
    for (LevelCursor& cursor : get_cursors(container)) require_level(cursor).skip_level();
  }

  std::span<LevelCursor> get_cursors(const ParquetNode& node) {
    return std::span(cursors_).subspan(node.first_leaf_index - root_.first_leaf_index,
                                       node.leaf_count);
  }

  static LevelCursor& require_level(LevelCursor& cursor) {
    if (!cursor.has_level()) throw_missing_values();
    return cursor;
  }

  const ParquetNode& root_;
  std::vector<LevelCursor> cursors_;
  NestedWriter writer_;
  /// Rows that are assembled ahead, because only then is their size known.
  std::vector<std::string_view> cells_;
  std::size_t taken_count_ = 0;
  Arena arena_;
};

}  // namespace

std::unique_ptr<ParquetColumnReader> open_nested_column(const ParquetFile& file,
                                                        std::size_t row_group_index,
                                                        const ParquetNode& node) {
  return std::make_unique<NestedColumnReader>(file, row_group_index, node);
}

}  // namespace millrace
