// The non-template interface through which Flow, Pairs and Source execute their stages.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/io/input_file.hpp"
#include "millrace/shuffle/merge.hpp"
#include "millrace/shuffle/run.hpp"

namespace millrace {

class CheckpointedState;
class Context;
class ReduceStage;

/// How a shuffle assigns keys to ranks, and how the report describes them.
struct ShuffleSpec {
  /// Returns the size of the key prefix whose records must go to one rank. If it is null, records
  /// with equal keys may be divided among ranks.
  std::function<std::size_t(std::string_view key)> get_group_size;
  /// If set, keys start with a partition index, and each partition below this count is assigned to
  /// a task even if it is empty.
  std::optional<std::uint64_t> assigned_partition_count{};
  Weight key_weight = Weight::bytes;
  KeyFormatter key_formatter;
  /// Optional.
  AdjustRanges adjust_ranges{};
};

/// The reduction of one key range on this rank.
class ReduceTask {
 public:
  /// The segments of the range are [begin, end): its partitions if the ShuffleSpec assigns them,
  /// and otherwise the one rank that the range was created for.
  std::uint64_t get_begin_segment() const { return begin_segment_; }
  std::uint64_t get_end_segment() const { return end_segment_; }

  /// Returns the sorted runs of the range. Pass their GroupReader to attach_reader().
  std::vector<Run> take_runs();
  /// Borrows `groups` until the task ends, for checkpoints and metrics.
  void attach_reader(GroupReader& groups);

  /// The reduce loop, which has all the safe points of a reduce phase. `advance()` moves to the
  /// next unit (a key or a partition) and returns its segment number, or nullopt at the end.
  /// `reduce()` feeds that unit to the step `next`.
  template <class Next, class Advance, class Reduce>
  void run_loop(Next& next, Advance advance, Reduce reduce) {
    std::optional<std::uint64_t> open_segment;
    while (const std::optional<std::uint64_t> segment = advance()) {
      if (open_segment != *segment) [[unlikely]] {
        if (open_segment) {
          next.end();
          enter_safepoint_before(*segment);
        }
        next.begin(SegmentId{open_segment.emplace(*segment), std::exchange(attempt_, 0)});
      } else if (--poll_countdown_ == 0) [[unlikely]] {
        poll_safepoint(next.is_at_safepoint());
      }
      reduce();
    }
    if (open_segment) next.end();
  }

 private:
  friend class ReduceStage;

  ReduceTask(ReduceStage& stage, SegmentId begin, std::uint64_t end_segment,
             std::uint32_t& poll_countdown)
      : stage_(stage),
        begin_segment_(begin.number),
        end_segment_(end_segment),
        attempt_(begin.attempt),
        poll_countdown_(poll_countdown) {}

  void enter_safepoint_before(std::uint64_t segment);
  void poll_safepoint(bool is_at_safepoint);

  ReduceStage& stage_;
  std::uint64_t begin_segment_;
  std::uint64_t end_segment_;
  /// Non-zero if the first segment continues the output of an earlier attempt.
  std::uint64_t attempt_;
  /// The units until the next poll_safepoint(), which is due about once per millisecond.
  std::uint32_t& poll_countdown_;
};

/// A copyable handle that is valid until the job ends. Its callbacks are called per action, stage
/// or task, so the loops over items stay inlined in the calling templates.
class StageExecutor {
 public:
  /// The map side of a shuffle.
  struct MapStage {
    /// Feeds this rank's items to a MapOutputBuffer.
    std::function<void()> fill;
    /// MapOutputBuffer::seal() and finish() of that buffer.
    std::function<const std::vector<Run>&()> seal;
    std::function<std::vector<Run>()> finish;
  };

  explicit StageExecutor(Context& context) : context_(&context) {}

  Context& get_context() const { return *context_; }
  ShuffleContext& get_shuffle_context() const;
  std::uint64_t get_rank() const;

  /// Serves other ranks. Throws if the job has failed or is stopping.
  void poll() const;

  /// Collective: runs an action. A resumed job skips its completed phases. `result` is the state
  /// that the action fills and later actions read, if there is one.
  void run_action(const std::function<void()>& run_flow, CheckpointedState* result = nullptr) const;
  /// Collective: runs an action with side effects, which a resumed job re-executes completely.
  void run_repeated_action(const std::function<void()>& run_flow) const;

  /// Collective: calls `map_split` on exactly one rank for each split number below `split_count`.
  void map_splits(std::uint64_t split_count,
                  const std::function<void(const Split&)>& map_split) const;

  /// Collective: returns the runs of `stage`, and this rank's part of any checkpointed runs.
  std::vector<Run> run_map_stage(const MapStage& stage) const;

  /// Collective: shuffles `runs`, and calls `reduce` for each key range of this rank. There is one,
  /// except in a resumed job.
  void run_reduce_stage(std::vector<Run> runs, const ShuffleSpec& spec,
                        const std::function<void(ReduceTask&)>& reduce) const;

  /// On all ranks: invalidates the checkpoints written from now on if `bytes` changes.
  void depend_on_value(std::string_view bytes) const;
  /// On all ranks: stops writing checkpoints. `reason` is shown if one is requested.
  void disable_checkpointing(std::string reason) const;

  /// Throws unless an output can have `partition_count` parts.
  static void check_partition_count(std::size_t partition_count);

 private:
  Context* context_;
};

}  // namespace millrace
