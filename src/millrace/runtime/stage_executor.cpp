#include "millrace/runtime/stage_executor.hpp"

#include <algorithm>
#include <format>
#include <iterator>

#include "millrace/runtime/context.hpp"
#include "millrace/runtime/reduce_stage.hpp"
#include "millrace/runtime/task_scheduler.hpp"
#include "millrace/util/error.hpp"

namespace millrace {
namespace {

void run_monitored_flow(Monitor& monitor, const std::function<void()>& run_flow) {
  monitor.begin_flow();
  run_flow();
  monitor.end_flow();
}

}  // namespace

ShuffleContext& StageExecutor::get_shuffle_context() const {
  return context_->get_shuffle_context();
}

std::uint64_t StageExecutor::get_rank() const {
  return static_cast<std::uint64_t>(context_->get_communicator().rank());
}

void StageExecutor::poll() const { context_->get_communicator().poll(); }

void StageExecutor::run_action(const std::function<void()>& run_flow,
                               CheckpointedState* result) const {
  context_->update_memory_quotas();
  context_->get_checkpoint_manager().run_action(
      [&] { run_monitored_flow(context_->get_monitor(), run_flow); }, result);
}

void StageExecutor::run_repeated_action(const std::function<void()>& run_flow) const {
  context_->update_memory_quotas();
  context_->get_checkpoint_manager().run_repeated_action(
      [&] { run_monitored_flow(context_->get_monitor(), run_flow); });
}

void StageExecutor::map_splits(std::uint64_t split_count,
                               const std::function<void(const Split&)>& map_split) const {
  Communicator& communicator = context_->get_communicator();
  Monitor& monitor = context_->get_monitor();
  const auto rank_count = static_cast<std::uint64_t>(communicator.size());
  if (communicator.all_reduce_sum(split_count) != split_count * rank_count)
    throw Error("a source must have the same splits on all ranks");
  const TaskScheduler scheduler(communicator, &context_->get_checkpoint_manager());
  if (!scheduler.begin_phase()) return;
  monitor.begin_map(communicator.is_root() ? split_count : 0, Unit::splits);
  scheduler.run_tasks({.local_indices = {split_count * get_rank() / rank_count,
                                         split_count * (get_rank() + 1) / rank_count},
                       .run_task =
                           [&](const Task& task) {
                             map_split({.number = task.get_id(), .file = {}});
                             monitor.advance(1);
                           },
                       .skip_task = [&](const Task&) { monitor.advance_restored(1); }});
}

std::vector<Run> StageExecutor::run_map_stage(const MapStage& stage) const {
  // The buffer only appends to its list of runs, so a count identifies the sealed ones.
  const std::vector<Run>* buffer_runs = nullptr;
  std::size_t sealed_count = 0;
  const auto seal = [&] {
    buffer_runs = &stage.seal();
    sealed_count = buffer_runs->size();
  };
  const auto save = [&](CheckpointStore& store) {
    return save_runs(store, {buffer_runs->data(), sealed_count});
  };
  CheckpointedState state(context_->get_checkpoint_manager().get_state_registry(), {seal, save});
  stage.fill();
  std::vector<Run> new_runs = stage.finish();
  std::vector<Run> runs = load_runs(
      state, state.take_restored_chunks(CheckpointedState::RedistributionPolicy::by_chunk));
  build_sparse_indexes(get_shuffle_context(), runs);
  std::ranges::move(new_runs, std::back_inserter(runs));
  return runs;
}

void StageExecutor::run_reduce_stage(std::vector<Run> runs, const ShuffleSpec& spec,
                                     const std::function<void(ReduceTask&)>& reduce) const {
  ReduceStage(*context_, std::move(runs), spec).run_tasks(reduce);
}

void StageExecutor::depend_on_value(std::string_view bytes) const {
  context_->get_checkpoint_manager().depend_on_value(bytes);
}

void StageExecutor::disable_checkpointing(std::string reason) const {
  context_->get_checkpoint_manager().disable_checkpointing(std::move(reason));
}

void StageExecutor::check_partition_count(std::size_t partition_count) {
  if (partition_count == 0 || partition_count > max_parts)
    throw Error(std::format("a job can have from 1 to {} partitions", max_parts));
}

}  // namespace millrace
