// The interface that each input format implements. formats/registry.hpp selects the format of a
// file.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "millrace/columnar/record_batch.hpp"
#include "millrace/formats/table_sample.hpp"
#include "millrace/io/byte_source.hpp"
#include "millrace/io/input_file.hpp"

namespace millrace {

class BlockReader;

/// The properties of a file that split planning needs.
struct FileExtent {
  /// Splits are ranges of [0, size). The unit is a byte of the file or, for a format that is not
  /// text, a byte of its uncompressed data.
  std::uint64_t size = 0;
  bool is_splittable = true;
  /// False if some data is stored in other files, whose changes the job cannot detect.
  bool is_self_contained = true;
};

/// The parameters of a BatchReader. The reader borrows the ScanOptions and all that they point to.
struct ScanOptions {
  /// The projection: the columns of each batch, in order.
  ColumnNames columns{};
  TableOptions table_options{};
  /// The layout of the input's first file, if it has several. It resolves an undecidable header,
  /// and is the layout of BatchReader::get_lines().
  const TableLayout* first_layout = nullptr;
  /// The result of inspect_file(), if the caller has it. Only open_reader() accesses it.
  const TableSample* sample = nullptr;
  /// Lets text formats reuse one buffer for many files. If null, the reader allocates one.
  BlockReader* block_reader = nullptr;
  /// Called at short intervals while reading.
  std::function<void()> poll = [] {};
  /// The union of the schemas of all files, if the format has a SchemaScope. `columns` refer to it,
  /// and a column that the file lacks is null. If it is set, `first_layout` is its layout.
  const Schema* schema = nullptr;
  /// Receives each line that reject_line() skips. It may be empty.
  std::function<void(std::uint64_t offset, std::string_view reason)> record_skipped_line{};

  /// Reports that the line at `offset` of the decoded `source` is malformed. With ErrorPolicy::fail
  /// it throws an Error with the file and line. Otherwise it returns, and the reader omits the row.
  void reject_line(const ByteSource& source, std::uint64_t offset, std::string_view reason) const;
};

struct ScanCounters {
  /// Lines of a text file, including those that are skipped; otherwise rows.
  std::uint64_t line_count = 0;
  /// Null cells of the columns that the file stores as numbers.
  std::uint64_t missing_value_count = 0;
};

/// Reads the rows of one file, one split at a time.
class BatchReader {
 public:
  virtual ~BatchReader() = default;

  /// Selects the rows that start in [begin, end), in the unit of FileExtent::size. Adjacent ranges
  /// yield each row exactly once. It must precede the first read_batch().
  virtual void seek(std::uint64_t begin, std::uint64_t end) = 0;

  /// Returns null at the end of the range. A batch has at least one row, a schema, a locator and no
  /// selection, and is valid until the next call. Its `lines` are in this file's layout.
  virtual const RecordBatch* read_batch() = 0;

  /// Returns the rows of the current batch, with all of the file's columns, as lines in the layout
  /// of ScanOptions::first_layout. It copies nothing if a text file already has that layout.
  virtual std::span<const std::string_view> get_lines() = 0;

  /// Returns the offset in the decoded text of the line of `row` of the current batch, if it has
  /// one.
  virtual std::optional<std::uint64_t> get_line_offset(std::size_t /*row*/) const {
    return std::nullopt;
  }

  /// Returns the counts since the previous call.
  virtual ScanCounters take_counters() = 0;
};

/// The data that determines the schema of an input.
enum class SchemaScope {
  /// The result of inspect_file() for the first file.
  first_file,
  /// The union of discover_schema() of every file, which is always computed.
  all_files,
  /// The union of discover_schema() of every split. It is computed only if the job needs every
  /// column, or one that is not in the result of inspect_file() for the first file.
  all_rows,
};

/// A stateless file format. No member function communicates between ranks.
///
/// `source` is the content of `file`, which may be a copy of standard input or a cached file in
/// memory. Only a format with requires_path() opens `file.path`.
class InputFormat {
 public:
  /// Returns the name for messages, such as `CSV`.
  virtual std::string_view get_name() const = 0;

  /// Whether a file consists of lines. Only such a file can be read by lines(), records() and
  /// whole_files(), and may be appended to during a job.
  virtual bool is_text() const = 0;

  virtual bool requires_path() const { return false; }

  /// Whether `path`, which may have a `:/OBJECT` suffix, denotes this format. It is called for each
  /// input file, so it must not open the file.
  virtual bool matches_file(std::string_view path) const = 0;

  /// Returns the first bytes of every file, if the format has such a signature. It takes
  /// precedence over matches_file().
  virtual std::string_view get_magic_number() const { return {}; }

  /// Whether a text file that no format matches by name has this format, given its first decoded
  /// bytes.
  virtual bool matches_text(std::string_view /*prefix*/) const { return false; }

  /// The planner skips this call for a text file that is no larger than one split.
  virtual FileExtent measure_file(const InputFile& file, const ByteSource& source) const = 0;

  /// Returns the file's schema or, for a text format, the rows to infer it from.
  virtual TableSample inspect_file(const InputFile& file, const ByteSource& source,
                                   const TableOptions& options) const = 0;

  virtual SchemaScope get_schema_scope() const { return SchemaScope::first_file; }

  /// Returns the fields of the rows that start in [begin, end), in order of first appearance. Only
  /// SchemaScope::all_rows needs to override it; the default is the schema of inspect_file().
  /// `options` has no `columns` and no `schema`.
  virtual Schema discover_schema(const InputFile& file, const ByteSource& source,
                                 std::uint64_t begin, std::uint64_t end,
                                 const ScanOptions& options) const;

  /// Returns the field that holds the values of both, or nullopt if their types conflict. It must
  /// be associative. The default is unify_fields().
  virtual std::optional<Field> merge_fields(const Field& first, const Field& second) const;

  /// Throws if the table lacks a projected column. The reader borrows `source` and `options`.
  virtual std::unique_ptr<BatchReader> open_reader(const InputFile& file, const ByteSource& source,
                                                   const ScanOptions& options) const = 0;

 protected:
  ~InputFormat() = default;
};

}  // namespace millrace
