#include "millrace/formats/parquet/writer/column_stager.hpp"

#include <algorithm>

#include "millrace/columnar/cast.hpp"
#include "millrace/columnar/row_codec.hpp"
#include "millrace/formats/parquet/writer/text_numbers.hpp"

namespace millrace::parquet_writer {
namespace {

/// Whether ChunkReader returns the cells of `type`, given the type's default layout.
bool is_readable_type(DataType type) {
  return type <= DataType::float64 || (is_variable_size(type) && type != DataType::nested);
}

/// Returns `cells` with a validity bitmap that includes empty `text` cells and null Numbers.
Column mark_nulls(const Column& cells, Arena& arena) {
  const auto mark = [&]<class T>(std::span<const T> values, auto is_null) -> Column {
    if (std::ranges::none_of(values, is_null)) return {cells.type(), values.data(), values.size()};
    return {cells.type(), values.data(), values.size(),
            build_validity(values.size(), arena,
                           [&](std::size_t row) { return !is_null(values[row]); })};
  };
  if (cells.type() == DataType::text)
    return mark(cells.get_values<std::string_view>(), [](auto text) { return text.empty(); });
  if (cells.type() == DataType::number)
    return mark(cells.get_values<Number>(), [](const Number& number) { return number.is_null(); });
  return cells;
}

Column make_null_column(std::size_t row_count) {
  static constexpr std::array<std::string_view, RecordBatch::max_row_count> cells{};
  static constexpr std::array<std::uint64_t, RecordBatch::max_row_count / 64> validity{};
  return {DataType::binary, cells.data(), row_count, validity.data()};
}

Column encode_cells(const Column& cells, Buffer& scratch, Arena& arena) {
  const std::span encoded = allocate_array<std::string_view>(arena, cells.size());
  for (std::size_t row = 0; row < cells.size(); ++row) {
    encode_cell(cells, row, scratch);
    encoded[row] = arena.copy(scratch.view());
    scratch.clear_and_shrink();
  }
  return {DataType::binary, encoded.data(), encoded.size()};
}

/// Returns the cells that ChunkReader gave for a segment of `type`, with the same values.
Column restore_type(const Column& cells, DataType type) {
  if (!is_variable_size(type) && type != DataType::uint32 && type != DataType::uint64) return cells;
  return visit_type(cells.type(), [&]<class T> {
    return Column(type, cells.get_values<T>().data(), cells.size(), cells.get_validity());
  });
}

Column restore_text(const Column& numbers, const Column& literals, Arena& arena) {
  const std::span texts = format_numbers(numbers, arena);
  for (std::size_t row = 0; row < texts.size(); ++row)
    if (!literals.is_null(row)) texts[row] = literals.get_values<std::string_view>()[row];
  return {DataType::string, texts.data(), texts.size(), numbers.get_validity()};
}

/// Loads a staged chunk of `row_count` cells of `type`, and decodes it.
class StagedChunkReader {
 public:
  StagedChunkReader(const StagedChunk& chunk, const File& file, DataType type, bool is_optional,
                    const EncoderContext& context)
      : context_(context), bytes_(chunk.metadata.size) {
    file.read_at(chunk.file_offset, {bytes_.data(), chunk.metadata.size});
    ColumnLayout layout = context.get_layout({{.name = "", .type = type}});
    layout.is_optional = is_optional;
    reader_ = context.call_module([&] {
      return context.entries.open_chunk(layout, {bytes_.data(), chunk.metadata.size},
                                        chunk.metadata.level_count);
    });
  }

  /// Throws at the end of the chunk.
  Column read_cells(std::size_t max_row_count, std::size_t max_bytes) const {
    const Column cells =
        context_.call_module([&] { return reader_->read_cells(max_row_count, max_bytes); });
    if (cells.size() == 0) throw Error("the staged data of " + context_.path + " is truncated");
    return cells;
  }

 private:
  const EncoderContext& context_;
  AlignedBuffer bytes_;
  std::unique_ptr<ChunkReader> reader_;
};

}  // namespace

ColumnStager::ColumnStager(Field declared, std::size_t buffer_bytes, EncoderContext& context,
                           StagingFile& file)
    : declared_(std::move(declared)),
      buffer_bytes_(buffer_bytes),
      context_(context),
      file_(file),
      summary_(ColumnSummary::from_declared(declared_)) {
  if (!has_fixed_type(declared_)) return;
  declared_ = summary_.choose_column(declared_).field;
  fixed_layout_ = context.get_layout({declared_});
}

void ColumnStager::append_cells(Column cells, DecimalSeparator separator) {
  Arena& arena = context_.arena;
  cells = mark_nulls(cells, arena);
  summary_.statistics.has_nulls |= count_valid_cells(cells) != cells.size();
  std::optional<TextNumbers> parsed;
  if (!fixed_layout_) {
    const bool is_declared_json = declared_.type == DataType::json && !declared_.has_only_nulls;
    if (is_declared_json || cells.type() == DataType::nested)
      cells = cast_column(cells, {.name = "", .type = DataType::json}, arena);
    if (cells.type() == DataType::text) summary_.set_has_text();
    if (cells.type() == DataType::text && !summary_.statistics.has_type(DataType::string))
      parsed = parse_text_numbers(cells, separator, arena);
    summary_.add_cells(parsed ? parsed->numbers : cells, arena);
  }
  if (const SegmentFormat format = choose_format(); !encoder_ || format != format_)
    set_format(format);

  if (format_.has_encoded_cells) {
    encoder_->append_cells(encode_cells(cells, context_.page, arena));
  } else {
    const bool uses_numbers = parsed && is_numeric_type(format_.type);
    encoder_->append_cells(convert_cells(uses_numbers ? parsed->numbers : cells, field_, arena));
  }
  if (literal_encoder_)
    literal_encoder_->append_cells(parsed ? parsed->literals : make_null_column(cells.size()));
  row_count_ += cells.size();
}

void ColumnStager::end_segment() {
  if (row_count_ == 0) return;
  segments_.push_back({format_, std::exchange(row_count_, 0), encoder_->finish_chunks(file_)});
}

std::vector<Segment> ColumnStager::take_segments() {
  end_literals();
  return std::exchange(segments_, {});
}

SegmentFormat ColumnStager::choose_format() const {
  constexpr SegmentFormat encoded_format{.has_encoded_cells = true};
  if (!fixed_layout_) {
    const std::optional<DataType> type = summary_.find_type();
    if (!type || !is_readable_type(*type)) return encoded_format;
    return {.type = *type, .has_literals = type == DataType::float64 && summary_.has_text()};
  }
  // A required column becomes optional if any rank finds a null, so it must be readable.
  const bool is_readable = is_readable_type(declared_.type) &&
                           fixed_layout_->physical_type != PhysicalType::fixed_byte_array;
  if (fixed_layout_->is_optional || summary_.statistics.has_nulls) return {.type = declared_.type};
  return is_readable ? SegmentFormat{declared_.type, false} : encoded_format;
}

void ColumnStager::set_format(const SegmentFormat& format) {
  if (row_count_ != 0) {
    end_segment();
    end_literals();
  }
  format_ = format;
  field_ = fixed_layout_ && !format.has_encoded_cells
               ? declared_
               : Field{.name = declared_.name, .type = format.type};
  encoder_ = std::make_unique<ColumnEncoder>(OutputColumn{field_, format.is_optional},
                                             buffer_bytes_, context_);
  literal_encoder_.reset();
  if (!format.has_literals) return;
  literal_encoder_ = std::make_unique<ColumnEncoder>(
      OutputColumn{{.name = "", .type = DataType::binary}}, buffer_bytes_ / 2, context_);
}

void ColumnStager::end_literals() {
  if (literal_encoder_)
    segments_.back().chunks.append_range(literal_encoder_->finish_chunks(file_));
}

void read_segment(const Segment& segment, const File& file, DataType target,
                  EncoderContext& context, const std::function<void(const Column&)>& consume) {
  const SegmentFormat& format = segment.format;
  const StagedChunkReader reader(segment.chunks.front(), file, format.type, format.is_optional,
                                 context);
  std::optional<StagedChunkReader> literal_reader;
  if (format.has_literals && target == DataType::string)
    literal_reader.emplace(segment.chunks.back(), file, DataType::binary, true, context);
  const Schema no_schema;
  RecordBatchBuilder builder(no_schema, [&](const RecordBatch& batch) {
    consume(mark_nulls(batch.columns.front(), context.arena));
  });
  for (std::uint64_t row_count = 0; row_count < segment.row_count;) {
    const Column cells = reader.read_cells(RecordBatch::max_row_count, large_record_bytes);
    row_count += cells.size();
    if (format.has_encoded_cells) {
      for (const std::string_view cell : cells.get_values<std::string_view>()) {
        decode_cells(cell, builder);
        builder.end_row();
      }
    } else if (literal_reader) {
      consume(
          restore_text(cells, literal_reader->read_cells(cells.size(), SIZE_MAX), context.arena));
    } else {
      consume(restore_type(cells, format.type));
    }
  }
  builder.flush();
}

}  // namespace millrace::parquet_writer
