// Each rank appends compressed row groups to a staging file as the rows arrive. The page format has
// no file offsets, so assemble_files() can copy the row groups to any position in the output.
#include "millrace/formats/parquet/writer/output.hpp"

#include <algorithm>

#include "millrace/columnar/column_buffer.hpp"
#include "millrace/formats/parquet/writer/file_assembly.hpp"

namespace millrace::parquet_writer {
namespace {

constexpr std::uint64_t max_row_group_rows = 1 << 20;
/// With `--parts`, row groups are smaller while the output is, since parts end between them.
constexpr std::uint64_t min_row_group_rows = 1024;
constexpr std::uint64_t row_groups_per_part = 4;

class ParquetOutputFormat final : public OutputFormat {
 public:
  explicit ParquetOutputFormat(OutputContext& context)
      : context_(context), encoder_context_(context.path) {}

  OutputCapabilities get_capabilities() const override { return {.name = "Parquet"}; }

  std::unique_ptr<FragmentWriter> open_fragment() override {
    return std::make_unique<Writer>(*this);
  }

  void sync_fragments() override {
    if (file_) file_->file.sync();
  }

  OutputSummary finish_output(std::span<const Fragment> fragments) override {
    stagers_.clear();
    return {.byte_count = assemble_files(context_, fragments, encoder_context_, get_file())};
  }

 private:
  /// The state is in the format, so that consecutive fragments share their buffers.
  class Writer final : public FragmentWriter {
   public:
    explicit Writer(ParquetOutputFormat& format) : format_(format) {}
    void write_batch(const RecordBatch& batch) override { format_.write_batch(batch); }
    Fragment close_fragment() override { return format_.close_fragment(); }

   private:
    ParquetOutputFormat& format_;
  };

  StagingFile& get_file() {
    if (file_) return *file_;
    const std::string name = context_.create_file_name("fragment");
    return file_.emplace(name, File::open_for_writing(context_.data_directory->path() / name));
  }

  void create_stagers(std::size_t column_count) {
    if (column_count == 0) throw Error("Parquet output cannot store a row without fields");
    const std::vector<std::string> names = get_column_names(context_);
    if (!names.empty()) check_row_widths("Parquet", names.size(), column_count);
    stagers_.reserve(column_count);
    for (std::size_t index = 0; index < column_count; ++index) {
      stagers_.emplace_back(get_declared_field(context_.rows.hints, index),
                            get_buffer_bytes(context_) / column_count, encoder_context_,
                            get_file());
    }
  }

  void write_batch(const RecordBatch& batch) {
    if (batch.get_selected_count() == 0) return;
    if (stagers_.empty()) create_stagers(batch.columns.size());
    check_row_widths("Parquet", stagers_.size(), batch.columns.size());
    Arena& arena = encoder_context_.arena;
    for (std::size_t index = 0; index < stagers_.size(); ++index) {
      const Column& column = batch.columns[index];
      stagers_[index].append_cells(
          batch.selection ? gather_cells(column, *batch.selection, arena) : column,
          get_decimal_separator(context_, batch, index));
      arena.clear();
    }
    open_row_count_ += batch.get_selected_count();
    if (open_row_count_ >= get_row_group_limit() ||
        encoder_context_.buffered_bytes >= get_buffer_bytes(context_) / 2)
      close_row_group();
  }

  std::uint64_t get_row_group_limit() const {
    if (!context_.part_count) return max_row_group_rows;
    return std::clamp(closed_row_count_ / (row_groups_per_part * *context_.part_count),
                      min_row_group_rows, max_row_group_rows);
  }

  void close_row_group() {
    if (open_row_count_ == 0) return;
    closed_row_count_ += open_row_count_;
    StagedRowGroup& row_group =
        fragment_.row_groups.emplace_back(std::exchange(open_row_count_, 0));
    for (ColumnStager& stager : stagers_) stager.end_segment();
    for (ColumnStager& stager : stagers_) row_group.columns.push_back(stager.take_segments());
  }

  Fragment close_fragment() {
    close_row_group();
    if (fragment_.row_groups.empty()) return {};
    for (const ColumnStager& stager : stagers_) fragment_.summaries.push_back(stager.get_summary());
    const StagingFile& file = get_file();
    const std::uint64_t begin = std::exchange(fragment_offset_, file.size);
    return {.size = file.size - begin,
            .file = file.name,
            .file_offset = begin,
            .metadata = serialize(std::exchange(fragment_, {}))};
  }

  OutputContext& context_;
  EncoderContext encoder_context_;
  std::optional<StagingFile> file_;
  std::vector<ColumnStager> stagers_;
  /// The rows of this rank's closed row groups, and of the open one.
  std::uint64_t closed_row_count_ = 0;
  std::uint64_t open_row_count_ = 0;

  // Of the open fragment.
  FragmentMetadata fragment_;
  std::uint64_t fragment_offset_ = 0;
};

}  // namespace

std::unique_ptr<OutputFormat> create_output(OutputContext& context) {
  return std::make_unique<ParquetOutputFormat>(context);
}

}  // namespace millrace::parquet_writer
