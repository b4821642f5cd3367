#include "millrace/runtime/reduce_stage.hpp"

#include <algorithm>

#include "millrace/runtime/context.hpp"
#include "millrace/shuffle/shuffle.hpp"

namespace millrace {
namespace {

/// Returns UINT64_MAX if the runs are empty.
std::uint64_t find_first_partition(std::span<const Run> runs) {
  std::uint64_t first = UINT64_MAX;
  RunReader reader;
  Arena scratch;
  for (const Run& run : runs) {
    reader.seek(run, run.begin);
    if (reader.next())
      first = std::min(first,
                       Decoder(reader.key(), scratch).read<EncodingMode::ordered, std::uint64_t>());
  }
  return first;
}

}  // namespace

ReduceStage::ReduceStage(Context& context, std::vector<Run> runs, const ShuffleSpec& spec)
    : context_(context),
      spec_(spec),
      checkpointed_state_(context.get_checkpoint_manager().get_state_registry(),
                          {.seal = [this] { seal_ranges(); },
                           .save = [this](CheckpointStore& store) { return save_ranges(store); }}) {
  Communicator& communicator = context.get_communicator();
  ShuffleContext& shuffle_context = context.get_shuffle_context();
  const bool is_restored = context.get_checkpoint_manager().get_state_registry().has_saved_state(
      checkpointed_state_.get_id());
  communicator.barrier();
  context.get_monitor().begin_shuffle(get_total_size(runs));
  runs = shuffle(communicator, shuffle_context, std::move(runs), spec.get_group_size,
                 spec.adjust_ranges);
  if (is_restored) {
    restore_ranges();
  } else {
    const auto rank = static_cast<std::uint64_t>(communicator.rank());
    ranges_.push_back({{rank, rank + 1}, 0, std::move(runs)});
  }
  std::uint64_t byte_count = 0;
  for (const KeyRange& range : ranges_) byte_count += get_total_size(range.runs);
  context.get_monitor().begin_reduce(byte_count);
  // This must precede the phase, during which sealed runs are immutable.
  for (KeyRange& range : ranges_) merge_to_fan_in(shuffle_context, range.runs);
  if (spec.assigned_partition_count && !is_restored)
    assign_partitions(*spec.assigned_partition_count);
}

void ReduceStage::assign_partitions(std::uint64_t partition_count) {
  Communicator& communicator = context_.get_communicator();
  std::vector<std::uint64_t> begins =
      communicator.all_gather(find_first_partition(ranges_.back().runs));
  begins.push_back(partition_count);
  *std::min_element(begins.begin(), begins.end() - 1) = 0;
  const auto local_begin = begins.begin() + communicator.rank();
  const std::uint64_t end = *std::min_element(local_begin + 1, begins.end());
  ranges_.back().segments = {std::min(*local_begin, end), end};
}

void ReduceStage::run_tasks(const std::function<void(ReduceTask&)>& reduce) {
  CheckpointManager& checkpoint_manager = context_.get_checkpoint_manager();
  if (checkpoint_manager.should_skip_phase()) return;
  checkpoint_manager.run_phase([&](TaskPhase& phase) {
    phase_ = &phase;
    while (!ranges_.empty()) {
      phase.begin_task();
      const KeyRange& range = ranges_.back();
      // An assigned partition is always reduced from its start.
      const std::uint64_t attempt = spec_.assigned_partition_count ? 0 : range.attempt;
      ReduceTask task(*this, {range.segments.begin, attempt}, range.segments.end,
                      phase.get_poll_countdown());
      // If this throws, `groups_` dangles, but a cancelled phase is never sealed again.
      reduce(task);
      groups_ = nullptr;
      ranges_.pop_back();
      phase.end_task();
    }
  });
}

void ReduceStage::seal_ranges() {
  sealed_ranges_ = ranges_;
  if (groups_ != nullptr) sealed_ranges_.back().runs = groups_->get_unread_runs();
}

std::vector<Chunk> ReduceStage::save_ranges(CheckpointStore& store) const {
  std::vector<Chunk> chunks;
  for (const KeyRange& range : sealed_ranges_) {
    Chunk& chunk =
        chunks.emplace_back(Chunk{{range.segments.begin}, {}, serialize(range.segments)});
    for (const Run& run : range.runs) chunk.bytes.push_back(store.save(run));
  }
  return chunks;
}

void ReduceStage::restore_ranges() {
  for (Chunk& chunk : checkpointed_state_.take_restored_chunks(
           CheckpointedState::RedistributionPolicy::by_chunk)) {
    ranges_.push_back({deserialize<TaskRange>(std::move(chunk.metadata)),
                       context_.get_checkpoint_manager().get_attempt(),
                       checkpointed_state_.get_checkpoint_store().load(chunk.bytes)});
  }
  std::ranges::reverse(ranges_);
}

std::vector<Run> ReduceTask::take_runs() { return std::move(stage_.ranges_.back().runs); }

void ReduceTask::attach_reader(GroupReader& groups) {
  stage_.groups_ = &groups;
  if (stage_.phase_->is_checkpointed()) groups.set_releasing(false);
  stage_.context_.get_monitor().watch(groups, stage_.spec_.key_weight, stage_.spec_.key_formatter);
}

void ReduceTask::enter_safepoint_before(std::uint64_t segment) {
  stage_.ranges_.back().segments.begin = segment;
  stage_.phase_->enter_safepoint();
}

void ReduceTask::poll_safepoint(bool is_at_safepoint) {
  TaskPhase& phase = *stage_.phase_;
  phase.reset_poll_countdown();
  if (!is_at_safepoint) return;
  phase.enter_safepoint();
  // With safe points this frequent, no checkpoint falls back to the state at the start of the
  // phase, so the reader may free the runs that it has consumed.
  phase.release_initial_state();
  stage_.groups_->set_releasing(true);
}

}  // namespace millrace
