#include "millrace/checkpoint/checkpoint_store.hpp"

#include <algorithm>
#include <format>

#include "millrace/os/signals.hpp"
#include "millrace/shuffle/shuffle_context.hpp"
#include "millrace/util/digest.hpp"
#include "millrace/util/error.hpp"

namespace millrace {
namespace {

/// A blob's checksum chains those of its blocks, so this is a part of the format.
constexpr std::size_t blob_block_bytes = 256_KiB;

/// Calls visit(offset, buffer) for each block in a range of `size` bytes.
template <class Visit>
void for_each_block(std::uint64_t size, Visit visit) {
  std::string block;
  for (std::uint64_t offset = 0; offset < size; offset += block.size()) {
    block.resize(std::min<std::uint64_t>(blob_block_bytes, size - offset));
    visit(offset, block);
    throw_if_interrupted();
  }
}

}  // namespace

SavedBytes CheckpointStore::save(const Run& run) {
  auto& saved_ranges = saved_ranges_[run.spill_buffer];
  if (const auto after = saved_ranges.upper_bound(run.begin); after != saved_ranges.begin()) {
    const auto& [begin, saved] = *std::prev(after);
    const std::uint64_t from = saved.begin + (run.begin - begin);
    if (from + run.size() <= saved.end) return {saved.blob, from, from + run.size()};
  }
  if (!writer_) {
    next_blob_ = {std::format("{}/{}{}-{}", directory_.get_attempt(), saved_data_prefix, rank_,
                              file_count_++)};
    writer_.emplace(directory_.path() / next_blob_.file, 0, Communicator::allows_threads());
  }
  Blob blob{next_blob_.file, next_blob_.offset, run.size()};
  for_each_block(blob.size, [&](std::uint64_t offset, std::string& block) {
    run.spill_buffer->read(run.begin + offset, block);
    blob.checksum = digest(block, blob.checksum);
    writer_->write(block);
  });
  next_blob_.offset += blob.size;
  return saved_ranges[run.begin] = {blob, 0, blob.size};
}

std::vector<SavedBytes> CheckpointStore::save_in_place(const std::string& file, std::uint64_t begin,
                                                       std::uint64_t end) {
  std::vector<SavedBytes>& saved = in_place_ranges_[{file, begin}];
  if (!saved.empty()) begin = saved.back().blob.offset + saved.back().blob.size;
  if (begin != end) {
    Blob blob{file, begin, end - begin};
    blob.checksum = compute_checksum(blob);
    saved.push_back({blob, 0, blob.size});
  }
  return saved;
}

void CheckpointStore::sync() {
  if (writer_) writer_->finish();
  writer_.reset();
  std::erase_if(saved_ranges_, [](const auto& entry) { return entry.first.expired(); });
}

void CheckpointStore::abandon() {
  if (!writer_) return;
  writer_.reset();
  std::error_code ignored;
  std::filesystem::remove(directory_.path() / next_blob_.file, ignored);
}

std::vector<Run> CheckpointStore::load(std::span<const SavedBytes> saved) {
  const auto spill_buffer = std::make_shared<SpillBuffer>(shuffle_context_.spill_pool);
  std::vector<Run> runs;
  std::optional<File> file;
  for (const SavedBytes& bytes : saved) {
    const std::string path = directory_.path() / bytes.blob.file;
    if (!file || file->path() != path) file = File::open(path);
    const std::uint64_t begin = spill_buffer->size();
    for_each_block(bytes.end - bytes.begin, [&](std::uint64_t offset, std::string& block) {
      file->read_at(bytes.blob.offset + bytes.begin + offset, block);
      spill_buffer->append(block);
      shuffle_context_.poll();
    });
    saved_ranges_[spill_buffer][begin] = bytes;
    runs.push_back({{}, spill_buffer, begin, spill_buffer->size(), {}});
  }
  spill_buffer->seal();
  return runs;
}

bool CheckpointStore::verify_checksum(const Blob& blob) const {
  // The file is opened rather than passed to stat, whose result an NFS client may have cached.
  try {
    return compute_checksum(blob) == blob.checksum;
  } catch (const Error&) {
    throw_if_interrupted();
    return false;
  }
}

std::uint64_t CheckpointStore::compute_checksum(const Blob& blob) const {
  const File file = File::open(directory_.path() / blob.file);
  std::uint64_t checksum = 0;
  for_each_block(blob.size, [&](std::uint64_t offset, std::string& block) {
    file.read_at(blob.offset + offset, block);
    checksum = digest(block, checksum);
  });
  return checksum;
}

}  // namespace millrace
