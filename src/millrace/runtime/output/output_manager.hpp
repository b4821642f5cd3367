// Owns all outputs of a job, and commits them together.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/io/input_file.hpp"
#include "millrace/runtime/output/output.hpp"

namespace millrace {

/// The default output (`-o`, or standard output) and one additional output per write_to() call.
///
/// Checkpoints of all outputs are stored in the staging directory of the default output, which is
/// committed last. If the job ends between two commits, the additional outputs that it has created
/// are rolled back: at once after an error, and by the next attempt after a kill.
class OutputManager {
 public:
  /// Collective. Creates the default output. Borrows the reference arguments.
  OutputManager(Communicator& communicator, const OutputOptions& options,
                ShuffleContext& shuffle_context, StateRegistry& state_registry);

  Output& get_default_output() { return outputs_.front(); }
  const Output& get_default_output() const { return outputs_.front(); }

  /// Collective. Throws if `path` equals, contains or is inside the path of another output, or if
  /// the job reads it. `--overwrite` applies; `--parts`, `--compress` and `--output-format` apply
  /// to a directory.
  Output& add_output(const std::string& path, bool is_always_file = false);

  /// Throws, now or in add_output(), if a commit would replace `path`, which the job reads.
  void protect_input(const std::string& path);
  /// The same for each of `files`, whose storage is borrowed.
  void protect_inputs(const FileList& files);

  /// Records that the job reads a table with `layout`. If `is_only_input`, copied lines have its
  /// dialect. It is called on all ranks, and applies to the outputs that are opened afterwards.
  void note_table(const TableLayout& layout, bool is_only_input);
  /// On all ranks. Each applies to the next output that is opened.
  void set_column_names(std::vector<std::string> names);
  void set_column_hints(ColumnHints hints);
  /// Replaces all that the three functions above have recorded, and returns it.
  RowDescription exchange_row_description(RowDescription rows) {
    return std::exchange(environment_.rows, std::move(rows));
  }

  /// Collective. Completes all outputs in their staging directories, and returns their total size.
  std::uint64_t close_outputs();

  /// After close_outputs(), on rank 0: whether the quoting of any output is ambiguous.
  bool has_ambiguous_quoting() const;

  /// After close_outputs(): records the job in the outputs whose format can store that.
  void write_provenance(const Provenance& provenance) const;

  /// Collective. On rank 0, `format_report` returns the `_report.json` of each output.
  void commit_outputs(const std::function<std::string(const OutputMetadata&)>& format_report);

  /// Removes the staging directories that hold no checkpoint. Other ranks may still be writing.
  void discard_outputs() const;

 private:
  void check_output_path(const std::string& path) const;

  OutputEnvironment environment_;
  std::list<Output> outputs_;
  std::set<std::string> input_paths_;
  std::vector<FileList> input_lists_;
};

}  // namespace millrace
