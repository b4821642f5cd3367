// Checkpointed storage for the items of keep(), collect() and broadcast().
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/checkpoint/state_registry.hpp"
#include "millrace/shuffle/run.hpp"

namespace millrace {

/// One rank's bytes for a set of numbered segments, in blocks of complete items. They spill when
/// memory is short.
class SegmentStore {
 public:
  /// `flush` appends any bytes that the caller has buffered.
  SegmentStore(
      StateRegistry& state_registry, ShuffleContext& shuffle_context,
      std::function<void()> flush = [] {});

  CheckpointedState& get_checkpointed_state() { return checkpointed_state_; }

  void begin_segment(SegmentId segment_id);

  /// Append one item to this, and then call end_item().
  Buffer& open_block() { return block_; }
  void end_item() {
    if (block_.size() >= block_bytes_) [[unlikely]]
      end_block();
  }
  /// For a caller that inlines end_item(): the size at which it must call end_block().
  std::size_t get_block_bytes() const { return block_bytes_; }
  void end_block();

  /// For a store that grows only between phases. It avoids a new SpillBuffer for each phase.
  void defer_sealing_until_save() { seals_at_safepoints_ = false; }

  /// Makes all appended items readable.
  void seal();
  /// Collective: seals, and adds this rank's part of the checkpointed segments.
  void finish(CheckpointedState::RedistributionPolicy policy =
                  CheckpointedState::RedistributionPolicy::by_segment);
  /// Drops the sealed segments whose number is at least `first`.
  void drop_segments_from(std::uint64_t first);

  /// The runs of one segment.
  using Segment = std::span<const Run>;
  static std::uint64_t get_segment_number(Segment segment) {
    return segment.front().order.first_split;
  }

  /// In order, after finish(). Valid until the store changes.
  std::vector<Segment> list_segments() const;

  /// Calls visit(block, block offset), starting at `offset`. Each block is followed by padding.
  void read(Segment segment, std::uint64_t offset,
            const std::function<void(std::string_view, std::uint64_t)>& visit) const;
  std::string read_all(Segment segment) const;

 private:
  std::vector<Chunk> save(CheckpointStore& checkpoint_store);
  void end_run();

  ShuffleContext& shuffle_context_;
  std::size_t block_bytes_;
  std::function<void()> flush_;
  Buffer block_;
  RunWriter writer_;
  Run open_run_;
  std::vector<Run> runs_;
  std::size_t sealed_count_ = 0;
  bool seals_at_safepoints_ = true;
  CheckpointedState checkpointed_state_;
};

}  // namespace millrace
