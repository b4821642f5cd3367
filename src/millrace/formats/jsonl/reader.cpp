#include "millrace/formats/jsonl/reader.hpp"

#include <algorithm>
#include <format>

#include "millrace/formats/jsonl/column_decoder.hpp"
#include "millrace/formats/jsonl/line_parser.hpp"
#include "millrace/formats/row_batch.hpp"
#include "millrace/util/error.hpp"

namespace millrace::jsonl {
namespace {

/// It locates the values of consecutive rows of a block, and then decodes them by column.
class Reader final : public BatchReader, private RowLocator {
 public:
  Reader(const InputFile& file, const ByteSource& source, const ScanOptions& options,
         const TableLayout& layout)
      : source_(source),
        parser_(source, options),
        schema_(layout.project_schema(options.columns)),
        file_name_(file.name),
        columns_(options.columns.size()) {
    check_projected_column_count(columns_.size(), source.name);
    for (std::size_t position = 0; const std::string& column : options.columns)
      add_column(layout, column, position++);
    lines_.resize(RowBatch::get_capacity(projection_.get_slot_count()));
    values_.resize(lines_.size() * projection_.get_slot_count());
  }

  void seek(std::uint64_t begin, std::uint64_t end) override {
    parser_.seek(begin, end);
    next_row_ = row_count_ = 0;
  }

  const RecordBatch* read_batch() override {
    while (next_row_ == row_count_) {
      if (parser_.get_unread_count() == 0) {
        if (!parser_.read_block()) return nullptr;
        counters_.line_count += parser_.get_unread_count();
      }
      parse_rows();
    }
    if (unknown_column_)
      throw Error(std::format("{} has no column '{}'", source_.name, *unknown_column_));
    decode_rows();
    return &batch_;
  }

  std::span<const std::string_view> get_lines() override { return batch_.lines; }
  std::optional<std::uint64_t> get_line_offset(std::size_t row) const override {
    return parser_.get_block().get_offset(batch_.lines[row]);
  }
  ScanCounters take_counters() override { return std::exchange(counters_, {}); }

 private:
  struct MemberColumn {
    /// In `columns_`.
    std::size_t position;
    std::size_t slot;
    ColumnDecoder decoder;
  };

  [[noreturn]] void reject_row(std::size_t row, std::string_view reason) const override {
    reject_line(source_, parser_.get_block().get_offset(batch_.lines[row]), reason);
  }

  void add_column(const TableLayout& layout, const std::string& column, std::size_t position) {
    const std::size_t index = layout.get_column_index(column);
    if (index == TableLayout::file_column_index) {
      file_positions_.push_back(position);
      file_names_.assign(RecordBatch::max_row_count, file_name_);
      return;
    }
    // A table without fields resolves any column, which is an error only if the table has rows.
    if (layout.width == 0 && is_column_name(column)) unknown_column_ = column;
    const Field& field = schema_.fields[position];
    const std::span<const std::string> path =
        index < layout.width || layout.width == 0
            ? std::span(&field.name, 1)
            : std::span(layout.nested_fields.at(index - layout.width).path);
    members_.push_back({position, projection_.add_path(path), ColumnDecoder(field)});
  }

  void parse_rows() {
    next_row_ = row_count_ = 0;
    while (row_count_ < lines_.size() && parser_.get_unread_count() != 0) {
      Value* const slots = values_.data() + row_count_ * projection_.get_slot_count();
      const std::string_view line =
          parser_.parse_line([&](Cursor& cursor) { return projection_.read_row(cursor, slots); });
      if (!line.empty()) lines_[row_count_++] = line;
    }
  }

  void decode_rows() {
    std::size_t count = row_count_ - next_row_;
    const auto get_values = [&](const MemberColumn& member) {
      const std::size_t stride = projection_.get_slot_count();
      return ValueRange{&values_[next_row_ * stride + member.slot], stride, count};
    };
    for (const MemberColumn& member : members_)
      count = member.decoder.count_compatible_values(get_values(member));
    arena_.clear();
    for (MemberColumn& member : members_) {
      const Column& column = columns_[member.position] =
          member.decoder.decode_values(get_values(member), parser_.get_cursor(), arena_);
      if (column.get_validity() == nullptr ||
          !is_numeric_type(schema_.fields[member.position].type))
        continue;
      for (std::size_t row = 0; row < count; ++row)
        counters_.missing_value_count += column.is_null(row) ? 1U : 0U;
    }
    for (const std::size_t position : file_positions_)
      columns_[position] = {DataType::string, file_names_.data(), count};
    batch_ = {&schema_, columns_, count, {}, std::span(lines_).subspan(next_row_, count), this};
    next_row_ += count;
  }

  const ByteSource& source_;
  LineParser parser_;
  Schema schema_;
  Projection projection_;
  std::vector<MemberColumn> members_;
  std::optional<std::string> unknown_column_;
  std::string file_name_;
  /// The positions of `@file` in `columns_`, and its cells.
  std::vector<std::size_t> file_positions_;
  std::vector<std::string_view> file_names_;
  ScanCounters counters_;

  // The parsed rows. Those from `next_row_` on are not yet decoded.
  std::vector<std::string_view> lines_;
  std::vector<Value> values_;
  std::size_t row_count_ = 0;
  std::size_t next_row_ = 0;

  std::vector<Column> columns_;
  RecordBatch batch_;
  Arena arena_;
};

}  // namespace

std::unique_ptr<BatchReader> create_reader(const InputFile& file, const ByteSource& source,
                                           const ScanOptions& options, const TableLayout& layout) {
  return std::make_unique<Reader>(file, source, options, layout);
}

}  // namespace millrace::jsonl
