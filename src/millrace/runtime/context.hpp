// The per-rank services of a running job. Public headers only forward-declare Context.
#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "millrace/checkpoint/checkpoint_manager.hpp"
#include "millrace/metrics/monitor.hpp"
#include "millrace/mpi/communicator.hpp"
#include "millrace/runtime/input/input_set.hpp"
#include "millrace/runtime/input/reject_log.hpp"
#include "millrace/runtime/job_config.hpp"
#include "millrace/runtime/output/output_manager.hpp"
#include "millrace/shuffle/shuffle_context.hpp"
#include "millrace/storage/memory_budget.hpp"
#include "millrace/storage/scratch_space.hpp"
#include "millrace/util/counters.hpp"
#include "millrace/util/tuning.hpp"

namespace millrace {

/// Constructs the services from a JobConfig and owns them. It outlives every action of the job.
class Context {
 public:
  /// Collective: prepares the output, lists the input and searches for a checkpoint.
  ///
  /// `options_digest` identifies the options that affect the result. An embedded job has none: it
  /// depends on its caller's memory, so it is never checkpointed.
  Context(Communicator& communicator, JobConfig config,
          std::optional<std::uint64_t> options_digest);

  const JobConfig& get_config() const { return config_; }
  Communicator& get_communicator() const { return communicator_; }
  Monitor& get_monitor() { return monitor_; }
  MemoryBudget& get_budget() { return budget_; }
  const ScratchSpace& get_scratch_space() const { return scratch_space_; }
  ShuffleContext& get_shuffle_context() { return shuffle_context_; }
  CheckpointManager& get_checkpoint_manager() { return checkpoint_manager_; }
  Counters& get_counters() { return counters_; }
  OutputManager& get_output_manager() { return output_manager_; }
  RejectLog& get_reject_log() { return reject_log_; }

  /// The files of JobConfig::inputs.
  InputSet& get_default_input() { return inputs_.front(); }
  /// Collective: lists a further input.
  InputSet& add_input(const std::vector<std::string>& paths);

  /// Adds a line to the summary. Only the notes of rank 0 are reported.
  void add_note(std::string text) { notes_.push_back(std::move(text)); }
  const std::vector<std::string>& get_notes() const { return notes_; }

  /// Recomputes the memory quotas from the budget, which each broadcast file reduces.
  void update_memory_quotas();

  /// Table scans on this rank skip the remainder of a split once `condition` holds. It may be null.
  void set_split_stop_condition(std::function<bool()> condition) {
    split_stop_condition_ = std::move(condition);
  }
  bool should_stop_split() const { return split_stop_condition_ && split_stop_condition_(); }

  /// Declares that this rank reads `path`. No output may replace it, and a change to it
  /// invalidates the checkpoints.
  void depend_on_file(const std::string& path);
  /// Collective: like depend_on_file(), for a path that only rank 0 reads.
  void depend_on_root_file(const std::string& path);

 private:
  /// Adds `input` to the counters and notes, and protects its files from being overwritten.
  void register_input(const InputSet& input);
  void start_checkpointing(std::optional<std::uint64_t> options_digest);

  Communicator& communicator_;
  JobConfig config_;
  Monitor monitor_;
  Tuning tuning_;
  MemoryBudget budget_;
  ScratchSpace scratch_space_;
  std::list<InputSet> inputs_;
  ShuffleContext shuffle_context_;
  Counters counters_;
  CheckpointManager checkpoint_manager_;
  OutputManager output_manager_;
  RejectLog reject_log_{*this};
  std::vector<std::string> notes_;
  std::function<bool()> split_stop_condition_;
};

}  // namespace millrace
