// Job, the handle through which a program reads input, broadcasts files and counts events.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "millrace/api/command.hpp"
#include "millrace/api/source.hpp"
#include "millrace/io/input_file.hpp"
#include "millrace/os/file.hpp"
#include "millrace/runtime/cache/cache_file.hpp"
#include "millrace/shuffle/spool.hpp"
#include "millrace/storage/scratch_directory.hpp"
#include "millrace/util/counters.hpp"

namespace millrace {

class BroadcastCache;

/// The members of Job for programs that delegate complete tasks to other processes, as Hadoop
/// Streaming does.
class ExternalTaskSupport {
 public:
  /// Collective: like `flow.write()`, but split or partition i of the `part_count` becomes part
  /// file i. The output must be a directory.
  template <class Producer>
  void write_parts(Flow<Producer> flow, std::size_t part_count,
                   const PartOptions& options = {}) const {
    configure_parts(part_count, options);
    flow.properties_.partition_count = part_count;
    flow.write();
  }

  /// During write_parts(): discards the rows of the current part, so that its task can be retried.
  void restart_part() const;

  /// During write_parts(): copies the file at `path` into the output directory as `name`.
  void add_to_output(const std::string& path, const std::string& name) const;

  /// Collective: copies `files` to each node's disk. Returns the scratch directory that contains
  /// them until the job ends.
  std::string ship(const std::vector<DistributedFile>& files);

  /// Creates an empty directory for this rank, which is deleted even if the process is killed.
  ScratchDirectory scratch_folder() const;

 protected:
  ExternalTaskSupport(Context& context, BroadcastCache& cache) : context_(context), cache_(cache) {}

 private:
  void configure_parts(std::size_t part_count, const PartOptions& options) const;

  Context& context_;
  BroadcastCache& cache_;
};

/// Every rank runs the same program with its own Job. References that a Job returns are valid until
/// the job ends.
///
/// A *collective* function must be called by all ranks in the same order, and therefore never from
/// a mapper or a reducer. The other functions may be called anywhere.
class Job : public Source, public ExternalTaskSupport {
 public:
  /// Borrows all three. Programs get their Job from run() or run_on().
  Job(Context& context, BroadcastCache& cache, const Arguments& arguments);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  /// The command line, including the options of the Command.
  const Arguments& arguments() const { return arguments_; }
  const JobConfig& get_config() const;

  /// The value of `-D name=value` as a string, bool or number. Throws if the parameter is not set.
  template <class T>
  T param(const std::string& name) const {
    if (const std::string* text = get_config().find_parameter(name))
      return parse_setting<T>("-D " + name, *text);
    throw UsageError("this job needs -D " + name + "=VALUE");
  }

  template <class T>
  T param(const std::string& name, T fallback) const {
    return get_config().find_parameter(name) != nullptr ? param<T>(name) : std::move(fallback);
  }

  /// The value of `--parts`.
  std::optional<std::size_t> parts() const { return get_config().part_count; }

  /// This rank's partial sum of a counter. Look it up once, and keep the reference.
  Counter& counter(const std::string& group, const std::string& name);

  /// Collective: the sum of `partial_sum` over all ranks. A variable that is not from counter() is
  /// not checkpointed, so passing one disables checkpoints, except directly after a for_each().
  std::uint64_t total(const Counter& partial_sum) const;

  /// Adds a line to the summary. Calls on ranks other than 0 have no effect.
  void note(std::string text);

  /// Prints a warning immediately, even with `--quiet`. Calls on ranks other than 0 have no effect.
  void warn(std::string_view text) const;

  /// Collective: reports the layout of a cached table in the summary, and prepares the output for
  /// its fields.
  void note_table(const TableLayout& layout);

  /// Collective: records the output's column names in the report, without writing a header row.
  void name_columns(ColumnNames names);

  /// Collective, before write(): describes the columns for an output format with typed columns.
  void describe_columns(ColumnHints hints);

  /// The file of `--cache FILE#name`, or the one whose base name is `name`. `ARCHIVE/PATH` selects
  /// a member of an archive.
  const CacheFile& cache(const std::string& name) const;

  /// The archive of `--archive FILE#name`, or the one whose base name is `name`.
  const CacheArchive& archive(const std::string& name) const;

  /// Collective: caches the set or table at `path`, which may also be `ARCHIVE/PATH`.
  const CacheFile& broadcast(const std::string& path);

  /// Collective: runs `flow`, and caches its rows as a table with the columns `header`. The table
  /// and its Lookups are valid while the pointer exists, which must not outlive the job.
  template <class Producer>
  std::shared_ptr<const CacheFile> broadcast(const Flow<Producer>& flow,
                                             const ColumnNames& header) const {
    return broadcast_rows(header, flow.make_row_action());
  }

  /// Serves other ranks, and throws if the job has failed or is stopping. Code that blocks, or that
  /// computes without emitting, must call it every few milliseconds.
  void poll() const { get_executor().poll(); }

  /// Opens a file for reading on this rank, and calls depend_on(path).
  File side_file(const std::string& path) const;

  /// Declares that the result depends on a file or directory that the program reads by itself. A
  /// change to it invalidates the checkpoints.
  void depend_on(const std::string& path) const;

  /// Collective: lists a further input. `paths` have the same syntax as on the command line.
  Source open_input(const std::vector<std::string>& paths);

  /// Collective: calls `make` on rank 0 only, and returns its result on all ranks.
  template <class Make>
  auto from_root(Make make) const {
    return deserialize<decltype(make())>(broadcast_value([&] { return serialize(make()); }));
  }

  /// A Flow from a custom source. `splits` must be identical on all ranks. `read(split, emit)` is
  /// called for each element, on whichever rank is idle.
  ///
  /// Checkpoints require a `version`: a string that changes whenever the data changes. It may be
  /// empty if all data comes from files that were passed to depend_on().
  template <class SplitDescriptor, class Read>
  auto source(std::vector<SplitDescriptor> splits, Read read,
              const std::optional<std::string>& version = std::nullopt) const {
    const StageExecutor executor = get_executor();
    if (version) executor.depend_on_value(serialize(std::pair(*version, splits.size())));
    return Flow(executor, [executor, splits, read, version](auto& next) {
      if (!version) executor.disable_checkpointing("job.source() was called without a version");
      detail::SourceEmit emit(executor, next);
      executor.map_splits(splits.size(), [&](const Split& split) {
        next.begin(split);
        read(splits[split.number], emit);
        next.end();
      });
    });
  }

  /// A Flow of the elements of each rank's `items`, in rank order. They are borrowed. Reading them
  /// disables checkpoints.
  template <class Range>
  auto local(const Range& items) const {
    return Flow(get_executor(), [executor = get_executor(), &items](auto& next) {
      executor.disable_checkpointing("job.local() reads from the memory of the ranks");
      detail::SourceEmit emit(executor, next);
      next.begin(Split{.number = executor.get_rank(), .file = {}});
      for (const auto& item : items) emit(item);
      next.end();
    });
  }
  template <class Range>
  void local(const Range&& items) const = delete;

  /// A list that spills to disk, for a reducer that must iterate over its values more than once.
  template <class T>
  Spool<T> spool() const {
    return Spool<T>(get_executor().get_shuffle_context());
  }

  /// An external sorter that is local to this rank.
  template <class Key, class Value>
  Sorter<Key, Value> sorter() const {
    return Sorter<Key, Value>(get_executor().get_shuffle_context());
  }

 private:
  std::shared_ptr<const CacheFile> broadcast_rows(const ColumnNames& header,
                                                  const detail::WriteRows& write_rows) const;
  /// Collective: returns the result of `make_bytes` on rank 0, and makes checkpoints depend on it.
  std::string broadcast_value(const std::function<std::string()>& make_bytes) const;

  BroadcastCache& broadcast_cache_;
  const Arguments& arguments_;
};

}  // namespace millrace
