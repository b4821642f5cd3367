// A shuffle and the checkpointed phase that reduces its key ranges.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "millrace/checkpoint/state_registry.hpp"
#include "millrace/checkpoint/task_phase.hpp"
#include "millrace/runtime/stage_executor.hpp"

namespace millrace {

/// A rank has one key range or, in a resumed job, any number of the ranges that the interrupted
/// attempt did not complete.
class ReduceStage {
 public:
  /// Collective: shuffles `runs`. Borrows `context` and `spec`.
  ReduceStage(Context& context, std::vector<Run> runs, const ShuffleSpec& spec);

  /// Collective: calls `reduce` for each key range of this rank.
  void run_tasks(const std::function<void(ReduceTask&)>& reduce);

 private:
  friend class ReduceTask;

  /// The unprocessed part of a key range.
  struct KeyRange {
    TaskRange segments;
    /// Non-zero if an earlier attempt may have written part of the first segment.
    std::uint64_t attempt = 0;
    std::vector<Run> runs;
  };

  /// Collective: assigns each partition to a range. An empty one goes with its predecessor.
  void assign_partitions(std::uint64_t partition_count);
  void seal_ranges();
  std::vector<Chunk> save_ranges(CheckpointStore& store) const;
  void restore_ranges();

  Context& context_;
  const ShuffleSpec& spec_;
  /// In reverse order: the last element is the current range.
  std::vector<KeyRange> ranges_;
  std::vector<KeyRange> sealed_ranges_;
  /// The reader of the current range.
  GroupReader* groups_ = nullptr;
  TaskPhase* phase_ = nullptr;
  CheckpointedState checkpointed_state_;
};

}  // namespace millrace
