#include "millrace/formats/parquet/parquet_format.hpp"

#include "millrace/formats/parquet/module_loader.hpp"
#include "millrace/formats/parquet/reader/batch_reader.hpp"

namespace millrace {
namespace {

std::unique_ptr<ParquetFile> read_parquet_footer(const ByteSource& source) {
  const auto& entries = load_parquet_entries<ParquetReaderEntries>(source.name);
  return call_parquet("read", source.name, [&] { return entries.open_file(source); });
}

TableSample make_parquet_sample(const ParquetFile& parquet_file, const ByteSource& source) {
  TableSample sample{.file = source.name};
  for (const ParquetNode& column : parquet_file.get_columns())
    sample.schema.fields.push_back(column.field);
  return sample;
}

class ParquetInputFormat final : public InputFormat {
 public:
  std::string_view get_name() const override { return "Parquet"; }
  bool is_text() const override { return false; }
  std::string_view get_magic_number() const override { return "PAR1\x15"; }
  SchemaScope get_schema_scope() const override { return SchemaScope::all_files; }

  bool matches_file(std::string_view path) const override {
    return path.ends_with(".parquet") || path.ends_with(".parq");
  }

  /// A reader maps row groups to ranges of the file itself, so planning needs no footer.
  FileExtent measure_file(const InputFile& /*file*/, const ByteSource& source) const override {
    return {.size = source.size};
  }

  TableSample inspect_file(const InputFile& /*file*/, const ByteSource& source,
                           const TableOptions& /*options*/) const override {
    return make_parquet_sample(*read_parquet_footer(source), source);
  }

  std::unique_ptr<BatchReader> open_reader(const InputFile& file, const ByteSource& source,
                                           const ScanOptions& options) const override {
    std::unique_ptr<ParquetFile> parquet_file = read_parquet_footer(source);
    const TableSample sample = make_parquet_sample(*parquet_file, source);
    return make_parquet_batch_reader(std::move(parquet_file), source.size, file, sample, options);
  }
};

}  // namespace

const InputFormat& get_parquet_input_format() {
  static constexpr ParquetInputFormat format;
  return format;
}

}  // namespace millrace
