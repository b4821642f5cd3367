// Retries task attempts, and keeps the task counters and failure limits.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "streaming/input_splits.hpp"
#include "streaming/task_process.hpp"

namespace apps::streaming {

/// The group of Hadoop's standard counters.
inline constexpr const char* framework_group = "Map-Reduce Framework";

/// Runs each of this rank's tasks until it succeeds or reaches its maximum number of attempts.
class TaskRunner {
 public:
  /// Borrows all arguments except `links`.
  TaskRunner(mr::Job& job, const Configuration& settings, const Plan& plan, SymlinkMap links);

  mr::Job& job() const { return job_; }
  const Plan& plan() const { return plan_; }

  /// Calls `attempt` until it returns without throwing AttemptFailed. If all attempts fail, returns
  /// false while the phase is within its failure limit, and throws otherwise.
  bool run_map(const InputSplit& split, const std::function<void()>& attempt);
  bool run_reduce(std::size_t partition, const std::function<void()>& attempt);

  /// Starts `program` in the working directory of the current attempt.
  TaskProcess start_process(const Program& program, TaskProcess::OutputCallback on_output);

  /// The current attempt's counters, which are added to the job's only if the attempt succeeds.
  mr::Counters& counters() { return counters_; }

  /// Sets the map task count, to which mapreduce.map.failures.maxpercent refers.
  void set_map_count(std::size_t count) { map_count_ = count; }
  /// Collective. Throws if the failed tasks of all ranks exceed a phase's failure limit.
  void check_failures() const;

 private:
  bool run_task(const Phase& phase, std::uint64_t task_index, Configuration settings,
                const std::string& input, const std::function<void()>& attempt);
  mr::Counter& get_abandoned_counter(const Phase& phase) const;
  std::uint64_t get_max_failures(const Phase& phase) const;

  mr::Job& job_;
  const Configuration& settings_;
  const Plan& plan_;
  SymlinkMap links_;
  /// Created on first use, since a rank may run no command.
  std::optional<TaskSandbox> sandbox_;
  std::size_t map_count_ = 0;
  mr::Counters counters_;
};

}  // namespace apps::streaming
