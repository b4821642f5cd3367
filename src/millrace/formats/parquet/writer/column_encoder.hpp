// Encodes an output column of a known type as one chunk per leaf.
#pragma once

#include <vector>

#include "millrace/columnar/nested.hpp"
#include "millrace/formats/parquet/writer/chunk_encoder.hpp"

namespace millrace::parquet_writer {

/// Shreds nested values into the levels and values of their leaves.
class ColumnEncoder {
 public:
  /// Borrows `context`. The uncompressed data takes about `buffer_bytes`.
  ColumnEncoder(const OutputColumn& column, std::size_t buffer_bytes, EncoderContext& context);
  ColumnEncoder(const ColumnEncoder&) = delete;
  ColumnEncoder& operator=(const ColumnEncoder&) = delete;

  const ColumnLayout& get_layout() const { return layout_; }

  /// `cells` must have the column's type, unless all are null.
  void append_cells(const Column& cells);

  /// Appends the chunks to `file`, and starts the next ones.
  std::vector<StagedChunk> finish_chunks(StagingFile& file);

 private:
  struct Node {
    const Field* field = nullptr;
    bool is_optional = true;
    Levels levels{};
    std::vector<Node> children{};
    /// The range of the node's leaves in `leaves_`.
    std::size_t leaf_begin = 0;
    std::size_t leaf_end = 0;
    /// The value of the parent's `visit_count` when this field of a struct last occurred.
    std::uint64_t last_visit = 0;
    std::uint64_t visit_count = 0;
  };

  struct Leaf {
    const Field* field;
    ChunkEncoder encoder;
    /// The array of the non-null cells of the current batch.
    Buffer cells{};
    std::size_t cell_count = 0;
  };

  Node build_node(const Field& field, const ColumnLayout& layout, Levels parent_levels,
                  std::size_t leaf_bytes);
  void append_flat_cells(const Column& cells);

  // `repetition_level` is that of the first level that these append to each leaf.
  void shred_value(Node& node, NestedCursor& cursor, std::uint32_t repetition_level);
  void shred_fields(Node& node, NestedCursor fields, std::uint32_t repetition_level);
  void shred_elements(Node& node, NestedCursor elements, std::uint32_t repetition_level);
  void append_leaf_cell(const Node& node, Column cell, std::uint32_t repetition_level);
  void append_null(const Node& node, std::uint32_t repetition_level);
  void append_to_leaves(const Node& node, Levels levels);
  [[noreturn]] void reject_value() const;

  Field field_;
  ColumnLayout layout_;
  EncoderContext& context_;
  std::vector<Leaf> leaves_;
  Node root_;
};

}  // namespace millrace::parquet_writer
