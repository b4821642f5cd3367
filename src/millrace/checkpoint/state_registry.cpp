#include "millrace/checkpoint/state_registry.hpp"

#include <algorithm>

namespace millrace {
namespace {

/// Assigns consecutive chunks of about equal total size to each rank. `owners` overrides that for
/// some segments.
std::vector<std::vector<Chunk>> assign_chunks(std::vector<Chunk> chunks, std::size_t rank_count,
                                              CheckpointedState::RedistributionPolicy policy,
                                              const std::map<std::uint64_t, std::size_t>& owners) {
  std::ranges::stable_sort(chunks, {}, &Chunk::order);
  std::uint64_t total = 1;
  for (const Chunk& chunk : chunks) total += chunk.size();
  std::vector<std::vector<Chunk>> chunks_by_rank(rank_count);
  std::uint64_t preceding_bytes = 0;
  std::size_t rank = 0;
  std::optional<std::uint64_t> last_segment;
  for (Chunk& chunk : chunks) {
    const std::uint64_t segment = chunk.order.first_split;
    const bool is_new = std::exchange(last_segment, segment) != segment;
    if (policy == CheckpointedState::RedistributionPolicy::by_chunk ||
        (policy == CheckpointedState::RedistributionPolicy::by_segment && is_new))
      rank = static_cast<std::size_t>(Uint128{preceding_bytes + chunk.size() / 2} * rank_count /
                                      total);
    preceding_bytes += chunk.size();
    const auto owner = owners.find(segment);
    chunks_by_rank[owner != owners.end() ? owner->second : rank].push_back(std::move(chunk));
  }
  return chunks_by_rank;
}

}  // namespace

CheckpointedState::CheckpointedState(StateRegistry& state_registry, Callbacks callbacks)
    : state_registry_(state_registry),
      callbacks_(std::move(callbacks)),
      id_(++state_registry.last_id_) {
  state_registry.live_states_.emplace(id_, this);
}

CheckpointedState::~CheckpointedState() { state_registry_.live_states_.erase(id_); }

CheckpointStore& CheckpointedState::get_checkpoint_store() const {
  return state_registry_.get_checkpoint_store();
}

bool CheckpointedState::has_restored_chunks() const {
  const auto count = state_registry_.chunk_counts_.find(id_);
  return count != state_registry_.chunk_counts_.end() && count->second != 0;
}

std::vector<Chunk> CheckpointedState::take_restored_chunks(
    RedistributionPolicy policy, const std::vector<std::uint64_t>& resumed_segments) {
  if (!has_restored_chunks()) return {};
  state_registry_.chunk_counts_[id_] = 0;
  Communicator& communicator = state_registry_.communicator_;
  std::map<std::uint64_t, std::size_t> owners;
  for (std::size_t rank = 0; const auto& segments : communicator.gather(resumed_segments)) {
    for (const std::uint64_t segment : segments) owners[segment] = rank;
    ++rank;
  }
  return std::move(
      communicator
          .all_to_all(assign_chunks(std::exchange(state_registry_.restored_[id_], {}),
                                    static_cast<std::size_t>(communicator.size()), policy, owners))
          .front());
}

void StateRegistry::restore_state(std::vector<StateSnapshot> saved) {
  const auto counts = communicator_.from_root([&] {
    std::vector<std::pair<std::uint64_t, std::uint64_t>> sizes;
    for (StateSnapshot& snapshot : saved) {
      sizes.emplace_back(snapshot.state_id, snapshot.chunks.size());
      restored_[snapshot.state_id] = std::move(snapshot.chunks);
    }
    return sizes;
  });
  chunk_counts_.insert(counts.begin(), counts.end());
}

void StateRegistry::discard_restored_state(std::uint64_t first) {
  chunk_counts_.erase(chunk_counts_.lower_bound(first), chunk_counts_.end());
  restored_.erase(restored_.lower_bound(first), restored_.end());
}

void StateRegistry::seal() {
  for (const auto& [state_id, state] : live_states_) {
    state->callbacks_.seal();
    state->is_sealed_ = true;
  }
}

std::vector<StateSnapshot> StateRegistry::save() {
  std::vector<StateSnapshot> snapshots;
  for (const auto& [state_id, state] : live_states_) {
    if (!state->is_sealed_ || state->is_lost_) continue;
    std::vector<Chunk> chunks = state->callbacks_.save(get_checkpoint_store());
    if (const auto unassigned = restored_.find(state_id); unassigned != restored_.end())
      chunks.insert(chunks.end(), unassigned->second.begin(), unassigned->second.end());
    snapshots.push_back({state_id, std::move(chunks)});
  }
  get_checkpoint_store().sync();
  return snapshots;
}

std::vector<Chunk> save_runs(CheckpointStore& checkpoint_store, std::span<const Run> runs) {
  std::vector<Chunk> chunks;
  for (const Run& run : runs) chunks.push_back({run.order, {checkpoint_store.save(run)}, {}});
  return chunks;
}

std::vector<Run> load_runs(const CheckpointedState& state, std::span<const Chunk> chunks) {
  if (chunks.empty()) return {};
  std::vector<SavedBytes> saved;
  for (const Chunk& chunk : chunks) saved.push_back(chunk.bytes.front());
  std::vector<Run> runs = state.get_checkpoint_store().load(saved);
  for (std::size_t i = 0; i < runs.size(); ++i) runs[i].order = chunks[i].order;
  return runs;
}

}  // namespace millrace
