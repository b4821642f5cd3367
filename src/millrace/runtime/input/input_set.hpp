// The files of one input, and the loop that assigns their splits to the ranks.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "millrace/formats/table_sample.hpp"
#include "millrace/io/file_list_builder.hpp"
#include "millrace/mpi/node_shared_buffer.hpp"
#include "millrace/runtime/input/split_reader.hpp"
#include "millrace/storage/scratch_space.hpp"
#include "millrace/util/tuning.hpp"

namespace millrace {

class InputFormat;
class TaskScheduler;

/// The result of inspecting an input's first file that has a schema or a row.
struct InputSample {
  /// That file's InputFile::path.
  std::string path;
  TableSample table;
};

/// All ranks have the same list of files.
class InputSet {
 public:
  /// Collective: the ranks list the directories and measure the files in parallel. If
  /// `format_name` is not empty, it is the `--format` of all files.
  InputSet(Communicator& communicator, std::span<const std::string> arguments, const Tuning& tuning,
           const ScratchSpace& scratch, std::string_view format_name = {});

  FileList files() const { return FileList(encoded_lists_.back().bytes()); }
  /// On rank 0: messages about skipped paths, for the job's summary.
  const std::vector<std::string>& notes() const { return notes_; }

  /// Returns a digest of the files' paths, sizes and modification times, or nullopt if that could
  /// miss a change: a file is a stream, or is not self-contained.
  std::optional<std::uint64_t> version() const { return version_; }

  /// Collective: orders the files by name instead of by argument position.
  void sort_by_name();

  /// Collective. Only the first call for an order of the files and a format reads or communicates.
  /// The result is valid until the job ends.
  const InputSample& get_sample(const TableOptions& options) const;
  /// Collective: as get_sample(), with TableSample::is_schema_complete.
  const InputSample& get_complete_sample(const TableOptions& options) const;

  /// Collective: runs a task for each split, which calls `visit` or, if an earlier attempt
  /// completed the split, `skip`. Throws if a file that is read differs from its FileVersion.
  void for_each_split(const TaskScheduler& scheduler, Splitting splitting,
                      const std::function<void(SplitReader&)>& visit,
                      const std::function<void(const Split&)>& skip = {}) const;

 private:
  /// Only rank 0 can open a stream.
  ByteSource open_file(const InputFile& file) const;
  void spool_stream(const std::string& path, const ScratchSpace& scratch);
  /// Collective. Returns true if it has not opened every file, although one has a magic number that
  /// its name does not imply.
  bool measure_files(FileListBuilder& builder, const InputFormat* format, bool opens_all_files);
  /// On rank 0.
  InputSample inspect_first_file(const TableOptions& options) const;
  /// Collective: returns `sample` with the union of the schemas of all files.
  InputSample discover_schema(InputSample sample, const TableOptions& options) const;
  void broadcast_files(FileListBuilder builder);

  Communicator& communicator_;
  Tuning tuning_;
  /// The last is current. Earlier ones are retained because InputFiles may point into them.
  std::list<NodeSharedBuffer> encoded_lists_;
  /// By the size of `encoded_lists_`, and by the options that affect a sample.
  using SampleKey = std::tuple<std::size_t, std::string, std::string, std::optional<bool>, bool>;
  SampleKey make_sample_key(const TableOptions& options) const;
  mutable std::map<SampleKey, InputSample> samples_;
  mutable std::map<SampleKey, InputSample> complete_samples_;
  /// Whether the only argument is the path of a file.
  bool is_file_argument_ = false;
  std::vector<std::string> notes_;
  bool has_stream_ = false;
  std::optional<std::uint64_t> version_;
  std::map<std::string, ByteSource, std::less<>> spooled_streams_;
};

}  // namespace millrace
