// The interfaces that an output format implements. Formats are listed in output_registry.cpp.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/columnar/record_batch.hpp"
#include "millrace/commit/output_committer.hpp"
#include "millrace/commit/part_assembly.hpp"
#include "millrace/formats/output_metadata.hpp"
#include "millrace/formats/row_writer.hpp"
#include "millrace/formats/table_layout.hpp"
#include "millrace/io/output_directory.hpp"
#include "millrace/mpi/communicator.hpp"
#include "millrace/shuffle/run.hpp"
#include "millrace/shuffle/shuffle_context.hpp"
#include "millrace/storage/spill_buffer.hpp"
#include "millrace/util/counters.hpp"

namespace millrace {

/// Consecutive rows that one rank wrote. It is the unit of checkpointing: the runtime saves all
/// members, and a resumed job may restore the fragment on any rank.
struct Fragment {
  /// The position in the output, set by the runtime. `first_split` is the number of the first
  /// segment plus 1, or 0 for the fragment that starts with the header.
  RunOrder order{};
  /// In a unit of the format's choice. With `file`, it is the length of the byte range there.
  std::uint64_t size = 0;
  /// Data in spill buffers.
  std::vector<Run> buffers{};
  /// Alternatively, data in a file. The name is relative to OutputContext::data_directory.
  std::string file{};
  std::uint64_t file_offset = 0;
  /// Defined by the format.
  std::string metadata{};
  /// Whether an earlier attempt wrote it.
  bool is_restored = false;
};

/// What a job has declared about its rows before it writes them.
struct RowDescription {
  /// The table that the job read last.
  std::optional<TableLayout> source_layout;
  /// The dialect of copied lines, if all input is one table.
  std::optional<Dialect> line_dialect;
  /// Whether any table that the job reads has quoted fields.
  bool has_quoted_source = false;
  /// The names for an output without a header.
  std::vector<std::string> column_names;
  ColumnHints hints;
};

/// The state of one output that its format may read. It is complete when writing starts.
struct OutputContext {
  /// Returns an unused file name for this rank, relative to `data_directory`.
  std::string create_file_name(std::string_view prefix);

  /// Returns what follows the number in the name of a part file, such as `.csv.gz`.
  std::string get_part_suffix() const;
  /// Returns the names of the parts that end at `part_ends`. The result borrows this context.
  PartLayout make_part_layout(std::vector<std::uint64_t> part_ends) const;
  /// Returns the end offset of each part in the concatenation of all ranks' `fragments`.
  std::vector<std::uint64_t> plan_part_ends(std::span<const FileFragment> fragments) const;

  Communicator& communicator;
  SpillBufferPool& spill_pool;
  ShuffleContext& shuffle_context;
  /// For messages. Empty for standard output.
  std::string path{};
  /// Distinguishes the outputs of a job.
  std::size_t output_index = 0;
  /// Provides the paths to write in finish_output(). Null for standard output.
  const OutputCommitter* committer = nullptr;
  /// Holds the files of fragments, and the job's checkpoints. Null for standard output.
  const StagingDirectory* data_directory = nullptr;
  Compression compression = Compression::none;
  /// The value of `--parts`.
  std::optional<std::size_t> part_count{};
  /// If set, segment `i` becomes part `i` of an output directory.
  std::optional<std::size_t> partition_count{};
  bool keeps_empty_parts = true;
  /// Set for a directory with `--output-format`. Each of its parts is a complete file.
  std::string_view part_extension{};
  /// Set for `--partition-by`: the subdirectory of each part, known before finish_output().
  std::optional<std::vector<std::string>> part_directories{};
  RowDescription rows{};
  /// For a typed format, from end_header() on: the cells of the header row.
  std::vector<std::string> header{};
  std::uint64_t file_count = 0;
};

/// Returns the header or else the declared names. A row can have more cells than there are names.
std::vector<std::string> get_column_names(const OutputContext& context);

/// Returns `name`, or a default if it is empty, with a suffix if it is in `used_names`. Adds the
/// result to `used_names`.
std::string make_unique_name(std::string name, std::size_t column_index,
                             std::set<std::string>& used_names);

/// Returns the hints' field. An undeclared column is `text` or `number`, with `has_only_nulls`.
Field get_declared_field(const ColumnHints& hints, std::size_t column_index);

/// Returns the separator that applies to the `text` cells of a column of `batch`.
DecimalSeparator get_decimal_separator(const OutputContext& context, const RecordBatch& batch,
                                       std::size_t column_index);

/// Throws unless two rows have the same number of fields.
void check_row_widths(std::string_view format_name, std::size_t first_width,
                      std::size_t second_width);

struct OutputCapabilities {
  /// For messages.
  std::string_view name;
  /// Whether the format accepts standard output, `--compress`, and `.gz` or `.zst` after its
  /// extension.
  bool supports_compression = false;
};

struct OutputSummary {
  std::uint64_t byte_count = 0;
  /// How to read the rows back. Significant on rank 0 only.
  OutputMetadata metadata{};
  /// For standard output: the fragments to print, if the format has rewritten them.
  std::optional<std::vector<Fragment>> printed_fragments{};
};

/// The job that produced an output.
struct Provenance {
  std::vector<std::string> command;
  /// Each is `NAME=VALUE`.
  std::vector<std::string> parameters;
  Counters counters;
};

/// Writes one Fragment.
class FragmentWriter {
 public:
  virtual ~FragmentWriter() = default;

  /// Appends the selected rows of `batch`. Column types may differ from batch to batch.
  virtual void write_batch(const RecordBatch& batch) = 0;

  /// Must be the last call. The runtime drops a fragment of size 0.
  virtual Fragment close_fragment() = 0;

  /// Returns the rows written so far, and stays open. The default makes a checkpoint close the
  /// fragment instead.
  virtual std::optional<Fragment> get_snapshot() { return std::nullopt; }
};

/// Writes one output. Each rank has an instance, and at most one open fragment.
class OutputFormat {
 public:
  virtual ~OutputFormat() = default;

  virtual OutputCapabilities get_capabilities() const = 0;

  virtual std::unique_ptr<FragmentWriter> open_fragment() = 0;

  /// Collective. Writes and syncs the files of the output. `fragments` are this rank's.
  virtual OutputSummary finish_output(std::span<const Fragment> fragments) = 0;

  /// A delimited text format returns a RowWriter that encodes directly into the open fragment. By
  /// default the runtime transposes rows into batches.
  virtual RowWriter* open_text_writer() { return nullptr; }

  /// Collective. Called after rank 0 has written the header, if there is one, and before any row.
  virtual void end_header() {}

  /// Makes the `buffers` of the closed fragments readable. Called before they are checkpointed, and
  /// after the last fragment.
  virtual void seal_fragments() {}

  /// Makes the `file` data of all fragments durable. Called before they are checkpointed.
  virtual void sync_fragments() {}

  /// Called on rank 0 after finish_output().
  virtual void write_provenance(const Provenance& /*provenance*/) const {}
};

/// Identifies a fragment of any rank.
struct FragmentLocation {
  RunOrder order;
  int rank = 0;
  /// The index in that rank's fragments.
  std::size_t index = 0;
  std::uint64_t size = 0;
};

/// Collective. Returns the locations of all ranks' `fragments`, in output order.
std::vector<FragmentLocation> gather_fragment_locations(Communicator& communicator,
                                                        std::span<const Fragment> fragments);

}  // namespace millrace
