// Divides the rows that one rank writes to an output into fragments, and checkpoints those.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "millrace/checkpoint/state_registry.hpp"
#include "millrace/formats/output_format.hpp"
#include "millrace/runtime/output/row_encoder.hpp"

namespace millrace {

/// Consecutive segments share a fragment, except that each partition has a separate one. On rank 0
/// the header shares a fragment with segment 0.
class FragmentSequence {
 public:
  /// On all ranks. Borrows all arguments.
  FragmentSequence(OutputFormat& format, OutputContext& context, StateRegistry& state_registry);

  /// True until end_rows().
  bool is_open() const { return encoder_.has_value(); }
  /// Requires is_open().
  RowWriter& get_row_writer() { return encoder_->get_row_writer(); }

  /// Collective.
  void end_header() { encoder_->end_header(); }
  void begin_segment(SegmentId segment);
  void end_segment();
  /// Requires a format that writes each fragment to a separate file.
  void discard_open_fragment();
  /// Closes the last fragment. Further calls have no effect.
  void end_rows();

  /// Collective, after the last checkpoint: adds this rank's part of the fragments that earlier
  /// attempts wrote.
  void restore_fragments();

  std::span<const Fragment> get_fragments() const { return fragments_; }

 private:
  void close_fragment();
  void start_next_fragment();
  void seal_fragments();
  std::vector<Chunk> save_fragments(CheckpointStore& checkpoint_store);

  OutputFormat& format_;
  OutputContext& context_;
  std::optional<RowEncoder> encoder_;
  std::unique_ptr<FragmentWriter> open_fragment_;
  RunOrder open_order_;
  /// The segment that can continue the open fragment.
  std::optional<std::uint64_t> next_segment_number_;
  std::vector<Fragment> fragments_;

  // What the next checkpoint saves: a prefix of `fragments_`, and a snapshot of the next fragment.
  std::size_t sealed_count_ = 0;
  std::optional<Fragment> sealed_snapshot_;
  CheckpointedState checkpointed_state_;
};

}  // namespace millrace
