#include "millrace/checkpoint/segment_store.hpp"

#include <algorithm>
#include <iterator>
#include "millrace/shuffle/shuffle_context.hpp"

namespace millrace {

SegmentStore::SegmentStore(StateRegistry& state_registry, ShuffleContext& shuffle_context,
                           std::function<void()> flush)
    : shuffle_context_(shuffle_context),
      block_bytes_(4 * shuffle_context.spill_pool.page_bytes()),
      flush_(std::move(flush)),
      writer_(shuffle_context),
      checkpointed_state_(
          state_registry,
          {.seal = [this] { seals_at_safepoints_ ? seal() : void(); },
           .save = [this](CheckpointStore& checkpoint_store) { return save(checkpoint_store); }}) {}

void SegmentStore::begin_segment(SegmentId segment_id) {
  end_run();
  open_run_.order = {segment_id.number, segment_id.attempt, 0};
}

void SegmentStore::seal() {
  end_run();
  if (sealed_count_ == runs_.size()) return;
  const Run all = writer_.finish({});
  for (; sealed_count_ < runs_.size(); ++sealed_count_)
    runs_[sealed_count_].spill_buffer = all.spill_buffer;
  open_run_.begin = 0;
}

void SegmentStore::finish(CheckpointedState::RedistributionPolicy policy) {
  seal();
  std::vector<std::uint64_t> resumed_segments;
  for (const Run& run : runs_)
    if (run.order.attempt != 0) resumed_segments.push_back(run.order.first_split);
  std::ranges::move(load_runs(checkpointed_state_,
                              checkpointed_state_.take_restored_chunks(policy, resumed_segments)),
                    std::back_inserter(runs_));
  std::ranges::sort(runs_, {}, &Run::order);
  sealed_count_ = runs_.size();
}

void SegmentStore::drop_segments_from(std::uint64_t first) {
  sealed_count_ -= std::erase_if(
      runs_, [&](const Run& run) { return run.spill_buffer && run.order.first_split >= first; });
}

std::vector<SegmentStore::Segment> SegmentStore::list_segments() const {
  std::vector<Segment> all;
  for (const Run& run : std::span(runs_).first(sealed_count_)) {
    if (all.empty() || get_segment_number(all.back()) != run.order.first_split)
      all.emplace_back(&run, 0);
    all.back() = {all.back().data(), all.back().size() + 1};
  }
  return all;
}

void SegmentStore::read(Segment segment, std::uint64_t offset,
                        const std::function<void(std::string_view, std::uint64_t)>& visit) const {
  RunReader reader(RunReader::keep, 256_KiB);
  std::uint64_t preceding_bytes = 0;
  for (const Run& run : segment) {
    const std::uint64_t skipped = std::min(offset - std::min(offset, preceding_bytes), run.size());
    for (reader.seek(run, run.begin + skipped); reader.next(); shuffle_context_.poll())
      visit(reader.values(), preceding_bytes + reader.offset() - run.begin);
    preceding_bytes += run.size();
  }
}

std::string SegmentStore::read_all(Segment segment) const {
  std::string bytes;
  read(segment, 0, [&](std::string_view block, std::uint64_t) { bytes += block; });
  return bytes;
}

std::vector<Chunk> SegmentStore::save(CheckpointStore& checkpoint_store) {
  if (!seals_at_safepoints_) seal();
  return save_runs(checkpoint_store, {runs_.data(), sealed_count_});
}

void SegmentStore::end_block() {
  if (block_.size() != 0) writer_.add({}, [&](Buffer& to) { to.append(block_.view()); });
  block_.clear();
}

void SegmentStore::end_run() {
  flush_();
  end_block();
  open_run_.end = writer_.size();
  if (open_run_.size() == 0) return;
  runs_.push_back(open_run_);
  open_run_.begin = open_run_.end;
  ++open_run_.order.sequence;
}

}  // namespace millrace
