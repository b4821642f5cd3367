#include "millrace/api/detail/results.hpp"

#include <algorithm>
#include <iterator>

#include "millrace/api/detail/result_collector.hpp"
#include "millrace/runtime/context.hpp"
#include "millrace/runtime/task_scheduler.hpp"

namespace millrace::detail {
namespace {

/// At the peak, a result exists in the store, in a message, concatenated and deserialized.
constexpr std::uint64_t result_copy_count = 4;

}  // namespace

PersistedBlocks::PersistedBlocks(StageExecutor executor)
    : executor_(executor),
      store_(std::make_shared<SegmentStore>(
          executor.get_context().get_checkpoint_manager().get_state_registry(),
          executor.get_shuffle_context())),
      open_block_(&store_->open_block()),
      block_bytes_(store_->get_block_bytes()) {}

void PersistedBlocks::record(const std::function<void()>& run_flow) const {
  executor_.run_action(run_flow, &store_->get_checkpointed_state());
  store_->finish();
}

void PersistedBlocks::begin_segment(SegmentId segment) const { store_->begin_segment(segment); }

void PersistedBlocks::end_block() const { store_->end_block(); }

void PersistedBlocks::replay(const Consumer& consumer) const {
  CheckpointManager& checkpoint_manager = executor_.get_context().get_checkpoint_manager();
  const TaskScheduler scheduler(executor_.get_context().get_communicator(), &checkpoint_manager);
  if (!scheduler.begin_phase(&store_->get_checkpointed_state())) return;
  const std::vector<SegmentStore::Segment> segments = store_->list_segments();
  const auto replay_segment = [&](const Task& task) {
    const std::uint64_t begin = task.get_resume_offset();
    consumer.begin_segment({task.get_id(), begin != 0 ? checkpoint_manager.get_attempt() : 0});
    store_->read(segments[task.get_index()], begin,
                 [&](std::string_view block, std::uint64_t offset) {
                   if (offset != begin && consumer.is_at_safepoint()) task.enter_safepoint(offset);
                   consumer.read_block(block);
                 });
    consumer.end_segment();
  };
  scheduler.run_tasks(
      {.local_indices = {0, segments.size()},
       .allows_stealing = false,
       .get_task_id =
           [&](std::uint64_t index) { return SegmentStore::get_segment_number(segments[index]); },
       .run_task = replay_segment});
}

ResultCollector::ResultCollector(Context& context, std::string name, std::function<void()> flush)
    : context_(context),
      name_(std::move(name)),
      store_(context.get_checkpoint_manager().get_state_registry(), context.get_shuffle_context(),
             std::move(flush)) {}

void ResultCollector::append(std::string_view bytes) {
  byte_count_ += bytes.size();
  context_.get_budget().check_capacity(result_copy_count * byte_count_, name_);
  store_.open_block().append(bytes);
  store_.end_item();
}

std::string ResultCollector::gather_to_root() {
  Communicator& communicator = context_.get_communicator();
  store_.finish();
  std::vector<std::pair<std::uint64_t, std::string>> segments;
  std::uint64_t local_bytes = 0;
  for (const SegmentStore::Segment segment : store_.list_segments()) {
    segments.emplace_back(SegmentStore::get_segment_number(segment), store_.read_all(segment));
    local_bytes += segments.back().second.size();
  }
  context_.get_budget().check_capacity(result_copy_count * communicator.all_reduce_sum(local_bytes),
                                       name_);
  for (auto& rank_segments : communicator.gather(std::exchange(segments, {})))
    std::ranges::move(rank_segments, std::back_inserter(segments));
  std::ranges::sort(segments);
  std::string result;
  for (const auto& segment : std::exchange(segments, {})) result += segment.second;
  context_.get_checkpoint_manager().record_or_restore_result(result);
  return result;
}

std::string collect_items(Context& context, const CollectItems& run_action) {
  ResultCollector collector(context, "a collected result");
  run_action(collector, [&](std::string_view item) { collector.append(item); });
  std::string items = collector.gather_to_root();
  return context.get_communicator().from_root([&] { return std::move(items += '\0'); });
}

}  // namespace millrace::detail
