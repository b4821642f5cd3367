#include "millrace/runtime/cache/broadcast_typed_file.hpp"

#include <filesystem>
#include <format>

#include "millrace/columnar/row_codec.hpp"
#include "millrace/formats/registry.hpp"

namespace millrace {

std::unique_ptr<BroadcastTypedFile> BroadcastTypedFile::load_path(Communicator& communicator,
                                                                  MemoryBudget& budget,
                                                                  const InputFormat& format,
                                                                  const std::string& path) {
  Description description;
  const auto write = [&](const File& destination) {
    const InputFile file{.path = path, .name = path};
    const ByteSource unused_source;
    description = {format.inspect_file(file, unused_source, {}),
                   format.measure_file(file, unused_source)};
    description.sample.format = get_sample_format_name(format);
    ScanOptions options{.poll = [&] { communicator.poll(); }};
    for (std::size_t number = 1; number <= description.sample.schema.fields.size(); ++number)
      options.columns.push_back(std::format("@{}", number));
    const auto reader = format.open_reader(file, unused_source, options);
    reader->seek(0, description.extent.size);

    std::uint64_t size = 0;
    Buffer encoded_row;
    for (Buffer rows; const RecordBatch* const batch = reader->read_batch(); rows.clear()) {
      for (std::size_t row = 0; row < batch->row_count; ++row, encoded_row.clear()) {
        encode_row(*batch, row, encoded_row);
        encode<EncodingMode::unordered>(rows, encoded_row.view());
      }
      description.row_count += batch->row_count;
      budget.check_capacity(size += rows.size(), path);
      destination.write(rows.view());
    }
  };
  const auto buffer = broadcast_within_budget(communicator, budget, path, write);
  return std::make_unique<BroadcastTypedFile>(communicator, budget, buffer,
                                              communicator.from_root([&] { return description; }));
}

BroadcastTypedFile::BroadcastTypedFile(Communicator& communicator, MemoryBudget& budget,
                                       const std::shared_ptr<NodeSharedBuffer>& buffer,
                                       Description description)
    : BroadcastFile(communicator, budget, description.sample.file, buffer, buffer->bytes()),
      description_(std::move(description)) {}

void BroadcastTypedFile::scan_all_columns(const BatchVisitor& visit) const {
  RecordBatchBuilder builder(description_.sample.schema, visit);
  Arena unused_scratch;
  for (Decoder rows(get_data(), unused_scratch); !rows.done(); builder.end_row())
    decode_cells(rows.read<EncodingMode::unordered, std::string_view>(), builder);
  builder.flush();
}

void BroadcastTypedFile::scan_table(const ColumnNames& columns, const TableOptions& options,
                                    bool /*records_skipped_rows*/,
                                    const BatchVisitor& visit) const {
  const TableLayout layout = description_.sample.infer_layout(columns, options);
  const Schema schema = layout.project_schema(columns);
  std::vector<std::size_t> indexes;
  for (const std::string& column : columns) indexes.push_back(layout.get_column_index(column));
  const std::string file_name = std::filesystem::path(path()).filename();
  const std::vector<std::string_view> file_names(RecordBatch::max_row_count, file_name);
  std::vector<Column> projected(columns.size());
  scan_all_columns([&](const RecordBatch& batch) {
    for (std::size_t i = 0; i < indexes.size(); ++i) {
      projected[i] = indexes[i] == TableLayout::file_column_index
                         ? Column(DataType::string, file_names.data(), batch.row_count)
                         : batch.columns[indexes[i]];
    }
    visit({.schema = &schema, .columns = projected, .row_count = batch.row_count});
  });
}

}  // namespace millrace
