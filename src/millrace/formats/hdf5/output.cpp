// A contiguous dataset needs its type and length in advance. So each rank buffers its cells by
// column, and the file is created once the statistics of all ranks are merged.
#include "millrace/formats/hdf5/output.hpp"

#include "millrace/formats/hdf5/dataset_writer.hpp"
#include "millrace/formats/hdf5/output_file.hpp"
#include "millrace/formats/hdf5/output_schema.hpp"
#include "millrace/formats/hdf5/spilled_column.hpp"
#include "millrace/os/file.hpp"
#include "millrace/util/error.hpp"

namespace millrace::hdf5 {
namespace {

/// The column buffers that consecutive fragments share, until they are sealed.
struct SpilledTable {
  SpilledTable(SpillBufferPool& spill_pool, std::size_t column_count)
      : storage(spill_pool, column_count) {
    columns.reserve(column_count);
    while (columns.size() < column_count) columns.emplace_back(storage);
  }

  ColumnStorage storage;
  std::vector<SpilledColumn> columns;
};

/// The fragment's size is its row count, and its metadata is the ColumnStatistics of each column.
class Hdf5FragmentWriter final : public FragmentWriter {
 public:
  Hdf5FragmentWriter(const OutputContext& context, std::optional<SpilledTable>& table)
      : context_(context), table_(table) {}

  void write_batch(const RecordBatch& batch) override {
    if (batch.columns.empty()) throw Error("HDF5 output cannot store a row without fields");
    if (!table_) table_.emplace(context_.spill_pool, batch.columns.size());
    check_row_widths("HDF5", table_->columns.size(), batch.columns.size());
    for (std::size_t index = 0; index < batch.columns.size(); ++index)
      table_->columns[index].append_cells(batch, batch.columns[index],
                                          get_decimal_separator(context_, batch, index));
    row_count_ += batch.get_selected_count();
  }

  Fragment close_fragment() override {
    if (row_count_ == 0) return {};
    Fragment fragment{.size = row_count_};
    fragment.buffers.reserve(table_->columns.size() * SpilledColumn::stream_count);
    std::vector<ColumnStatistics> statistics;
    statistics.reserve(table_->columns.size());
    for (SpilledColumn& column : table_->columns)
      statistics.push_back(column.end_fragment(fragment.buffers));
    fragment.metadata = serialize(statistics);
    return fragment;
  }

 private:
  const OutputContext& context_;
  std::optional<SpilledTable>& table_;
  std::uint64_t row_count_ = 0;
};

class Hdf5OutputFormat final : public OutputFormat {
 public:
  explicit Hdf5OutputFormat(const OutputContext& context) : context_(context) {}

  OutputCapabilities get_capabilities() const override { return {.name = "HDF5"}; }

  std::unique_ptr<FragmentWriter> open_fragment() override {
    return std::make_unique<Hdf5FragmentWriter>(context_, table_);
  }

  void seal_fragments() override {
    if (!table_) return;
    for (const SpilledColumn& column : table_->columns) column.seal();
    table_->storage.shared_buffer->seal();
    table_.reset();
  }

  OutputSummary finish_output(std::span<const Fragment> fragments) override {
    Communicator& communicator = context_.communicator;
    const OutputRows rows{fragments, gather_fragment_locations(communicator, fragments)};
    std::vector<ColumnStatistics> local_statistics;
    for (const Fragment& fragment : fragments)
      merge_statistics(local_statistics,
                       deserialize<std::vector<ColumnStatistics>>(fragment.metadata));
    const auto statistics_by_rank = communicator.gather(local_statistics);
    const std::vector<OutputColumn> columns = communicator.from_root([&] {
      std::vector<ColumnStatistics> statistics;
      for (const auto& rank_statistics : statistics_by_rank)
        merge_statistics(statistics, rank_statistics);
      std::uint64_t row_count = 0;
      for (const FragmentLocation& location : rows.locations) row_count += location.size;
      auto chosen = choose_output_columns(context_, std::move(statistics), row_count);
      create_output_file(get_path(), chosen, row_count);
      return chosen;
    });
    write_datasets(communicator, get_path(), columns, rows);
    return {.byte_count = communicator.from_root([&] { return File::open(get_path()).size(); })};
  }

  void write_provenance(const Provenance& provenance) const override {
    write_root_attributes(get_path(), provenance);
  }

 private:
  std::string get_path() const { return context_.committer->get_staging_path(); }

  const OutputContext& context_;
  std::optional<SpilledTable> table_;
};

}  // namespace

std::unique_ptr<OutputFormat> create_output(OutputContext& context) {
  return std::make_unique<Hdf5OutputFormat>(context);
}

}  // namespace millrace::hdf5
