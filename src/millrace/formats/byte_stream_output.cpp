#include "millrace/formats/byte_stream_output.hpp"

#include <algorithm>
#include <ranges>

#include "millrace/commit/part_assembly.hpp"

namespace millrace {
namespace {

constexpr std::size_t max_output_block_bytes = 256_KiB;
/// The number of row ends that are recorded per part. It bounds the imbalance of `--parts`.
constexpr std::size_t row_ends_per_part = 16;

struct ByteFragmentMetadata {
  bool is_complete_file = false;
  std::uint64_t header_size = 0;
  std::vector<std::uint64_t> row_ends;
  std::string format_metadata;
};

FileFragment to_file_fragment(const Fragment& fragment, int rank) {
  auto metadata = deserialize<ByteFragmentMetadata>(fragment.metadata);
  const std::uint64_t skipped_size = fragment.is_restored ? metadata.header_size : 0;
  std::erase_if(metadata.row_ends, [&](std::uint64_t end) { return end <= skipped_size; });
  for (std::uint64_t& end : metadata.row_ends) end -= skipped_size;
  return {.order = fragment.order,
          .rank = rank,
          .size = fragment.size - skipped_size,
          .file_offset = fragment.file_offset + skipped_size,
          .file = fragment.file,
          .is_complete_file = metadata.is_complete_file && skipped_size == 0,
          .row_ends = std::move(metadata.row_ends)};
}

}  // namespace

ByteStreamOutput::ByteStreamOutput(OutputContext& context)
    : context_(context),
      has_file_per_fragment_(context.committer != nullptr && !context.committer->is_single_file() &&
                             !context.part_directories &&
                             (context.partition_count || !context.part_count)),
      compressor_(context.compression) {
  if (context.committer == nullptr)
    spill_buffer_ = std::make_shared<SpillBuffer>(context.spill_pool);
}

std::size_t ByteStreamOutput::write_block(std::string_view bytes, bool ends_row) {
  const auto create_file_path = [&] {
    file_name_ = context_.create_file_name("fragment");
    return context_.data_directory->path() / file_name_;
  };
  bytes = compressor_.compress_block(bytes);
  if (spill_buffer_) {
    spill_buffer_->append(bytes);
  } else if (has_file_per_fragment_) {
    if (!fragment_file_)
      fragment_file_.emplace(create_file_path(), 0, Communicator::allows_threads());
    fragment_file_->write(bytes);
  } else {
    if (!rank_file_) rank_file_ = File::open_for_writing(create_file_path());
    rank_file_->write(bytes);
  }
  fragment_size_ += bytes.size();
  total_size_ += bytes.size();
  if (has_file_per_fragment_ || !context_.part_count) return max_output_block_bytes;
  if (ends_row) row_ends_.push_back(fragment_size_);
  return std::min<std::size_t>(max_output_block_bytes,
                               total_size_ / (row_ends_per_part * *context_.part_count));
}

Fragment ByteStreamOutput::close_fragment(std::string format_metadata) {
  if (fragment_file_) {
    const std::string_view trailer = compressor_.finish_stream();
    fragment_file_->write(trailer);
    fragment_file_->finish();
    fragment_file_.reset();
    fragment_size_ += trailer.size();
    total_size_ += trailer.size();
  }
  Fragment fragment = describe_fragment(std::move(format_metadata), has_file_per_fragment_);
  fragment_size_ = header_size_ = 0;
  row_ends_.clear();
  return fragment;
}

Fragment ByteStreamOutput::get_snapshot(std::string format_metadata) const {
  return describe_fragment(std::move(format_metadata), false);
}

std::string ByteStreamOutput::get_format_metadata(const Fragment& fragment) {
  return deserialize<ByteFragmentMetadata>(fragment.metadata).format_metadata;
}

void ByteStreamOutput::sync_fragments() {
  if (fragment_file_) fragment_file_->finish();
  if (rank_file_) rank_file_->sync();
}

std::uint64_t ByteStreamOutput::finish_output(std::span<const Fragment> fragments) {
  Communicator& communicator = context_.communicator;
  if (spill_buffer_) {
    spill_buffer_->seal();
    return communicator.all_reduce_sum(total_size_);
  }
  rank_file_.reset();  // NFS cannot remove a directory while a rank has one of its files open.
  std::vector<FileFragment> local_fragments;
  for (const Fragment& fragment : fragments) {
    FileFragment file_fragment = to_file_fragment(fragment, communicator.rank());
    if (file_fragment.size != 0) local_fragments.push_back(std::move(file_fragment));
  }
  const auto [all_fragments, part_ends] = gather_part_plan(
      communicator, local_fragments, [&](auto sorted) { return context_.plan_part_ends(sorted); });

  PartLayout layout = context_.make_part_layout(part_ends);
  layout.part_header = part_header_;
  if (context_.keeps_empty_parts) {
    // A compressed file without rows still has a header and a trailer.
    layout.empty_part_content.emplace(part_header_.empty() ? compressor_.compress_block("")
                                                           : part_header_);
    *layout.empty_part_content += compressor_.finish_stream();
  }
  assemble_parts(communicator, *context_.committer, context_.data_directory->path(), all_fragments,
                 layout);
  return part_ends.empty() ? 0 : part_ends.back() + part_ends.size() * part_header_.size();
}

Fragment ByteStreamOutput::describe_fragment(std::string format_metadata,
                                             bool is_complete_file) const {
  if (fragment_size_ == 0) return {};
  Fragment fragment{.size = fragment_size_,
                    .metadata = serialize(ByteFragmentMetadata{
                        is_complete_file, header_size_, row_ends_, std::move(format_metadata)})};
  const std::uint64_t begin = total_size_ - fragment_size_;
  if (spill_buffer_) {
    fragment.buffers.push_back({{}, spill_buffer_, begin, total_size_, {}});
  } else {
    fragment.file = file_name_;
    fragment.file_offset = has_file_per_fragment_ ? 0 : begin;
  }
  return fragment;
}

}  // namespace millrace
