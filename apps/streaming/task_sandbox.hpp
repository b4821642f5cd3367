// The working directory, environment and cleanup of a rank's child processes.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <set>
#include <string>

#include "streaming/file_distribution.hpp"
#include "streaming/launcher.hpp"

namespace apps::streaming {

/// A rank has one sandbox, and runs one command in it at a time.
class TaskSandbox {
 public:
  /// Borrows `job`.
  TaskSandbox(const mr::Job& job, SymlinkMap links);

  /// Creates a clean working directory and the environment for a task attempt.
  void prepare_attempt(const Phase& phase, Configuration settings);

  /// The caller must set the `descriptors` of the result.
  mr::SpawnOptions make_spawn_options(const Program& program) const;

  /// The affinity mask for commands, or nullopt if they inherit the rank's.
  const std::optional<cpu_set_t>& cpus() const { return cpus_; }

  /// Makes the watchdog kill the session of `child` if this rank is killed.
  void set_watched_process(const mr::Process& child) const {
    watchdog_.write_line(std::to_string(child.id()));
  }
  /// Reaps exited orphans while `child` runs, so that zombies do not exhaust the process IDs.
  void reap_orphans(const mr::Process& child) const;
  /// Kills the descendants of an exited child, including those outside its session.
  void kill_descendants() const;

  /// Adds the files that the attempt wrote to `mapreduce_task_output_dir` to the job's output.
  void commit_side_files() const;

 private:
  const mr::Job& job_;
  SymlinkMap links_;
  mr::ScratchDirectory directory_;
  mr::CleanupWatchdog watchdog_;
  /// The children that this process had before any command.
  std::set<pid_t> preexisting_children_;
  std::filesystem::path attempt_directory_;
  unsigned attempt_count_ = 0;
  Environment inherited_ = get_environment_without_launcher();
  std::vector<std::string> environment_;
  std::optional<cpu_set_t> cpus_ = get_launcher_cpus();
};

}  // namespace apps::streaming
