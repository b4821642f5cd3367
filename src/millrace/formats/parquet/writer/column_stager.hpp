// Encodes an output column before its final type is known.
//
// A rank encodes cells in the type that fits all those it has seen. That is nearly always the final
// type, so the chunk is copied to the output as it is. Any other chunk is decoded and encoded
// again.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "millrace/formats/parquet/writer/column_encoder.hpp"
#include "millrace/formats/parquet/writer/type_inference.hpp"

namespace millrace::parquet_writer {

struct SegmentFormat {
  bool operator==(const SegmentFormat&) const = default;

  DataType type = DataType::binary;
  bool is_optional = true;
  /// The values are cells of the row codec. This is for types that depend on later cells and that
  /// ChunkReader cannot return.
  bool has_encoded_cells = false;
  /// The segment has a last chunk with TextNumbers::literals.
  bool has_literals = false;
};

/// Consecutive cells of one column of a row group.
struct Segment {
  SegmentFormat format{};
  std::uint64_t row_count = 0;
  std::vector<StagedChunk> chunks{};
};

class ColumnStager {
 public:
  /// Borrows `context` and `file`. The uncompressed data takes about `buffer_bytes`.
  ColumnStager(Field declared, std::size_t buffer_bytes, EncoderContext& context,
               StagingFile& file);

  /// `separator` applies to `text` cells.
  void append_cells(Column cells, DecimalSeparator separator);

  /// These end a row group. Calling the first for all columns makes their chunks adjacent.
  void end_segment();
  std::vector<Segment> take_segments();

  /// Of all cells so far.
  const ColumnSummary& get_summary() const { return summary_; }

 private:
  SegmentFormat choose_format() const;
  void set_format(const SegmentFormat& format);
  void end_literals();

  Field declared_;
  std::size_t buffer_bytes_;
  EncoderContext& context_;
  StagingFile& file_;
  ColumnSummary summary_;
  /// Set if has_fixed_type(declared_).
  std::optional<ColumnLayout> fixed_layout_;
  std::vector<Segment> segments_;

  // Of the open segment.
  SegmentFormat format_;
  Field field_;
  std::uint64_t row_count_ = 0;
  std::unique_ptr<ColumnEncoder> encoder_;
  std::unique_ptr<ColumnEncoder> literal_encoder_;
};

/// Calls `consume` with batches of the cells of `segment`, which is in `file`. For a `target` of
/// type `string`, cells that were parsed from text have that text again.
void read_segment(const Segment& segment, const File& file, DataType target,
                  EncoderContext& context, const std::function<void(const Column&)>& consume);

}  // namespace millrace::parquet_writer
