#include "millrace/runtime/output/fragment_sequence.hpp"

#include <algorithm>
#include <filesystem>

namespace millrace {
namespace {

/// The metadata of the checkpoint chunk that holds a fragment.
struct SavedFragment {
  std::uint64_t size = 0;
  bool is_in_file = false;
  std::string format_metadata;
};

Chunk save_fragment(CheckpointStore& checkpoint_store, const Fragment& fragment) {
  const bool is_in_file = !fragment.file.empty();
  Chunk chunk{
      fragment.order, {}, serialize(SavedFragment{fragment.size, is_in_file, fragment.metadata})};
  // The header of the attempt that restores the fragment must precede it.
  chunk.order.first_split = std::max<std::uint64_t>(chunk.order.first_split, 1);
  if (is_in_file) {
    chunk.bytes = checkpoint_store.save_in_place(fragment.file, fragment.file_offset,
                                                 fragment.file_offset + fragment.size);
  }
  for (const Run& buffer : fragment.buffers) chunk.bytes.push_back(checkpoint_store.save(buffer));
  return chunk;
}

Fragment load_fragment(CheckpointStore& checkpoint_store, const Chunk& chunk) {
  auto saved = deserialize<SavedFragment>(chunk.metadata);
  Fragment fragment{.order = chunk.order,
                    .size = saved.size,
                    .metadata = std::move(saved.format_metadata),
                    .is_restored = true};
  if (saved.is_in_file) {
    fragment.file = chunk.bytes.front().blob.file;
    fragment.file_offset = chunk.bytes.front().blob.offset;
  } else {
    fragment.buffers = checkpoint_store.load(chunk.bytes);
  }
  return fragment;
}

}  // namespace

FragmentSequence::FragmentSequence(OutputFormat& format, OutputContext& context,
                                   StateRegistry& state_registry)
    : format_(format),
      context_(context),
      encoder_(std::in_place, format, context,
               [this](const RecordBatch& batch) { open_fragment_->write_batch(batch); }),
      open_fragment_(format.open_fragment()),
      checkpointed_state_(
          state_registry,
          {.seal = [this] { seal_fragments(); },
           .save = [this](CheckpointStore& store) { return save_fragments(store); }}) {
  if (context.communicator.is_root()) next_segment_number_ = 0;
}

void FragmentSequence::begin_segment(SegmentId segment) {
  if (segment.number != next_segment_number_ || segment.attempt != 0 ||
      (context_.partition_count && segment.number != 0)) {
    start_next_fragment();
    open_order_ = {segment.number + 1, segment.attempt, 0};
  }
  next_segment_number_ = segment.number + 1;
}

void FragmentSequence::end_segment() {
  if (context_.partition_count) start_next_fragment();
}

void FragmentSequence::discard_open_fragment() {
  get_row_writer().close_row();
  const std::size_t fragment_count = fragments_.size();
  start_next_fragment();
  if (fragments_.size() == fragment_count) return;
  std::filesystem::remove(context_.data_directory->path() / fragments_.back().file);
  fragments_.pop_back();
}

void FragmentSequence::end_rows() {
  if (!is_open()) return;
  close_fragment();
  encoder_.reset();
  format_.seal_fragments();
}

void FragmentSequence::restore_fragments() {
  for (const Chunk& chunk :
       checkpointed_state_.take_restored_chunks(CheckpointedState::RedistributionPolicy::by_chunk))
    fragments_.push_back(load_fragment(checkpointed_state_.get_checkpoint_store(), chunk));
}

void FragmentSequence::close_fragment() {
  get_row_writer().flush();
  Fragment fragment = std::exchange(open_fragment_, nullptr)->close_fragment();
  fragment.order = open_order_;
  ++open_order_.sequence;
  if (fragment.size != 0) fragments_.push_back(std::move(fragment));
}

void FragmentSequence::start_next_fragment() {
  close_fragment();
  open_fragment_ = format_.open_fragment();
}

void FragmentSequence::seal_fragments() {
  sealed_snapshot_.reset();
  if (is_open()) {
    get_row_writer().flush();
    sealed_snapshot_ = open_fragment_->get_snapshot();
    if (sealed_snapshot_) {
      sealed_snapshot_->order = open_order_;
    } else {
      start_next_fragment();
    }
    format_.seal_fragments();
  }
  sealed_count_ = fragments_.size();
}

std::vector<Chunk> FragmentSequence::save_fragments(CheckpointStore& checkpoint_store) {
  format_.sync_fragments();
  std::vector<Chunk> chunks;
  for (const Fragment& fragment : get_fragments().first(sealed_count_))
    chunks.push_back(save_fragment(checkpoint_store, fragment));
  if (sealed_snapshot_ && sealed_snapshot_->size != 0)
    chunks.push_back(save_fragment(checkpoint_store, *sealed_snapshot_));
  return chunks;
}

}  // namespace millrace
