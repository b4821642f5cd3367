#include "millrace/table/matched_rows.hpp"

#include <algorithm>
#include <functional>

#include "millrace/mpi/array_reduction.hpp"
#include "millrace/runtime/context.hpp"

namespace millrace::table {

// There is nothing to seal: a bit that is set after a safe point is correct for any later attempt.
MatchedRows::MatchedRows(Context& context, const BroadcastHashTable& table)
    : context_(context),
      table_(table),
      words_(table.get_slot_count() / 64 + 1),
      checkpointed_state_(
          context.get_checkpoint_manager().get_state_registry(),
          {.seal = [] {}, .save = [this](CheckpointStore& store) { return save_bitmap(store); }}) {}

std::vector<Chunk> MatchedRows::save_bitmap(CheckpointStore& store) {
  if (is_merged_ && !context_.get_communicator().is_root()) return {};
  const auto buffer = std::make_shared<SpillBuffer>(context_.get_shuffle_context().spill_pool);
  buffer->append({std::bit_cast<const char*>(words_.data()), std::span(words_).size_bytes()});
  buffer->seal();
  const Run run{{}, buffer, 0, buffer->size(), {}};
  return save_runs(store, {&run, 1});
}

void MatchedRows::merge_ranks() {
  const std::vector<Chunk> chunks =
      checkpointed_state_.take_restored_chunks(CheckpointedState::RedistributionPolicy::by_chunk);
  for (const Run& run : load_runs(checkpointed_state_, chunks)) {
    std::vector<std::uint64_t> saved_words(words_.size());
    const std::size_t size = std::span(saved_words).size_bytes();
    if (run.size() != size) throw Error("the table of a full join differs from its checkpoint");
    run.spill_buffer->read(run.begin, {std::bit_cast<char*>(saved_words.data()), size});
    std::ranges::transform(words_, saved_words, words_.begin(), std::bit_or());
  }
  all_reduce_array(context_.get_communicator(), words_, ArrayReduction::bitwise_or);
  is_merged_ = true;
}

}  // namespace millrace::table
