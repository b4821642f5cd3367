// Source, which creates flows of lines, records, files or rows from a list of input files.
#pragma once

#include <functional>
#include <optional>

#include "millrace/api/pairs.hpp"
#include "millrace/api/records.hpp"

namespace millrace {

struct TableSample;

/// A copyable handle that is valid until the job ends. A Job is the Source of the inputs on its
/// command line. See Job for the meaning of *collective*.
class Source {
  /// A Flow of the items that a reader from `make_reader()` produces for each split. It precedes
  /// its callers because its return type is deduced.
  template <class MakeReader>
  auto scan(Splitting splitting, const MakeReader& make_reader) const {
    get_input_counter("lines");  // Reported even if the flow never runs.
    return Flow(get_executor(), [source = *this, splitting, make_reader](auto& next) {
      if (!source.begin_scan()) return;
      auto read_split = make_reader();
      source.map_splits(splitting, [&](SplitReader& reader) {
        next.begin(reader.split);
        read_split(reader, next);
        next.end();
      });
    });
  }

 public:
  /// Borrows both.
  Source(Context& context, InputSet& input) : executor_(context), input_(&input) {}

  /// The files, in input order.
  FileList inputs() const;

  /// Collective: orders the files by name instead of by their position on the command line.
  void sort_inputs_by_name();

  /// Collective: the input's schema or first rows, for the format that `options` select. The input
  /// is inspected only once.
  const TableSample& sample_input(const TableOptions& options = {}) const;

  /// Collective: as sample_input(), but the result has TableSample::is_schema_complete. For JSON
  /// Lines the first call reads all rows.
  const TableSample& discover_schema(const TableOptions& options = {}) const;

  /// Collective: the columns of the input, whose format and dialect it adds to the summary.
  Schema read_schema() const;

  /// The values of `--header`, `--delimiter` and the other table options.
  TableOptions table_options() const;

  /// A Flow of each Line of the input.
  auto lines(Splitting splitting = Splitting::by_size) const {
    return scan(splitting, [] {
      return [](SplitReader& reader, auto& next) {
        reader.open_lines();
        while (TextBlock* block = reader.read_block()) {
          for (std::size_t i = 0, count = block->line_count(); i < count; ++i)
            next(Line(*block, i, reader));
        }
      };
    });
  }

  /// A Flow of each Record of `line_count` lines. A file that ends within a record fails the job.
  auto records(std::size_t line_count) const {
    return scan(Splitting::by_size,
                [source = *this, line_count] { return source.make_record_reader(line_count); });
  }

  /// A Flow of a WholeFile for each file.
  auto whole_files() const {
    return scan(Splitting::by_file, [] {
      return [file = WholeFile()](SplitReader& reader, auto& next) mutable {
        file.read_file(reader);
        next(std::as_const(file));
      };
    });
  }

  /// Collective: a Flow of each RowBatch of the input, projected to `columns`.
  auto row_batches(const ColumnNames& columns,
                   const std::optional<TableOptions>& options = {}) const {
    return scan(Splitting::by_size, [make_reader = prepare_table_scan(columns, options)] {
      return [read_split = make_reader()](SplitReader& reader, auto& next) mutable {
        read_split(reader, [&](const RowBatch& batch) { next(batch); });
      };
    });
  }

  /// Collective: a Flow of each Row. For lookups in a large table, row_batches() is faster.
  auto rows(const ColumnNames& columns, const std::optional<TableOptions>& options = {}) const {
    return row_batches(columns, options).map([](const RowBatch& batch, auto& emit) {
      for (std::size_t i = 0; i < batch.size(); ++i) emit(Row(batch, i));
    });
  }

  /// Collective: a Flow of a T for each row. The columns fill its fields, which are numbers,
  /// strings, or arrays or structs of those; a final vector field takes all remaining columns. A
  /// row with a missing number is skipped and counted.
  template <class T>
  auto rows_as(const ColumnNames& columns, const std::optional<TableOptions>& options = {}) const {
    Counter& skipped_count = get_input_counter("incomplete rows");
    detail::StructReader<T> reader(columns, skipped_count);
    TableOptions reader_options = options ? *options : table_options();
    reader_options.numeric_columns = reader.get_numeric_columns();
    return row_batches(columns, reader_options).map(std::move(reader));
  }

  /// Internal: for the operators of the table layer.
  StageExecutor get_executor() const { return executor_; }

 protected:
  Context& get_context() const { return executor_.get_context(); }

 private:
  using SplitScanner =
      std::move_only_function<void(SplitReader&, const std::function<void(const RowBatch&)>&)>;

  // InputScanner documents these three.
  std::function<SplitScanner()> prepare_table_scan(
      const ColumnNames& columns, const std::optional<TableOptions>& options) const;
  bool begin_scan() const;
  void map_splits(Splitting splitting, const std::function<void(SplitReader&)>& map_split) const;

  /// Collective.
  RecordReader make_record_reader(std::size_t line_count) const;
  Counter& get_input_counter(const std::string& name) const;

  StageExecutor executor_;
  InputSet* input_;
};

}  // namespace millrace
