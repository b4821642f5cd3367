// Registers the objects whose state is checkpointed, and redistributes that state on resume.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "millrace/checkpoint/checkpoint_store.hpp"
#include "millrace/checkpoint/manifest.hpp"
#include "millrace/mpi/communicator.hpp"

namespace millrace {

class StateRegistry;

/// Includes an object, such as a MapOutputBuffer or a kept flow, in checkpoints during its
/// lifetime. IDs are sequential, so every rank of every attempt must create these in the same
/// order.
class CheckpointedState {
 public:
  struct Callbacks {
    /// Freezes the current state. It is called only at a safe point.
    std::function<void()> seal;
    /// Writes the state as of the last seal().
    std::function<std::vector<Chunk>(CheckpointStore&)> save;
  };

  /// How restored chunks are assigned to ranks.
  enum class RedistributionPolicy { by_chunk, by_segment, to_root };

  CheckpointedState(StateRegistry& state_registry, Callbacks callbacks);
  CheckpointedState(const CheckpointedState&) = delete;
  CheckpointedState& operator=(const CheckpointedState&) = delete;
  ~CheckpointedState();

  std::uint64_t get_id() const { return id_; }
  CheckpointStore& get_checkpoint_store() const;

  /// Whether the checkpoint has chunks that have not been taken. Equal on all ranks.
  bool has_restored_chunks() const;

  /// Collective: returns this rank's part of those chunks, in order. The caller must include them
  /// in later checkpoints. All chunks of `resumed_segments` go to this rank.
  std::vector<Chunk> take_restored_chunks(RedistributionPolicy policy,
                                          const std::vector<std::uint64_t>& resumed_segments = {});

  /// Whether its action was skipped although the checkpoint lacks this state, which had been freed.
  bool is_lost() const { return is_lost_; }

 private:
  friend class StateRegistry;

  StateRegistry& state_registry_;
  Callbacks callbacks_;
  std::uint64_t id_;
  bool is_sealed_ = false;
  bool is_lost_ = false;
};

/// One rank's CheckpointedStates, and the restored chunks that they have not yet taken.
class StateRegistry {
 public:
  explicit StateRegistry(Communicator& communicator) : communicator_(communicator) {}

  /// Borrows both.
  void open(const StagingDirectory& directory, ShuffleContext& shuffle_context) {
    checkpoint_store_.emplace(directory, communicator_.rank(), shuffle_context);
  }
  CheckpointStore& get_checkpoint_store() { return checkpoint_store_.value(); }

  /// Collective. `saved` is significant on rank 0 only, which owns the chunks until
  /// take_restored_chunks() redistributes them.
  void restore_state(std::vector<StateSnapshot> saved);
  bool has_saved_state(std::uint64_t state_id) const { return chunk_counts_.contains(state_id); }
  /// Discards the restored chunks of all states whose ID is at least `first`.
  void discard_restored_state(std::uint64_t first);
  std::uint64_t get_next_id() const { return last_id_ + 1; }

  /// Records that the action that fills `state` is skipped.
  void mark_skipped(CheckpointedState& state) const {
    state.is_lost_ = !has_saved_state(state.get_id());
  }

  void seal();
  /// Returns when all sealed state is durable.
  std::vector<StateSnapshot> save();

 private:
  friend class CheckpointedState;

  Communicator& communicator_;
  std::optional<CheckpointStore> checkpoint_store_;
  std::uint64_t last_id_ = 0;
  std::map<std::uint64_t, CheckpointedState*> live_states_;
  std::map<std::uint64_t, std::uint64_t> chunk_counts_;
  std::map<std::uint64_t, std::vector<Chunk>> restored_;
};

/// A chunk for each run.
std::vector<Chunk> save_runs(CheckpointStore& checkpoint_store, std::span<const Run> runs);
/// Loads the runs that save_runs() wrote, without their sparse indexes.
std::vector<Run> load_runs(const CheckpointedState& state, std::span<const Chunk> chunks);

}  // namespace millrace
