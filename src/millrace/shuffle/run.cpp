#include "millrace/shuffle/run.hpp"

#include <algorithm>
#include <array>
#include <random>
#include "millrace/shuffle/shuffle_context.hpp"

namespace millrace {
namespace {

constexpr std::size_t max_index_entries = 32'768;
/// The minimum buffered key prefix of a partial record, which covers the bytes that a merge caches.
constexpr std::size_t min_key_prefix_bytes = 32;
constexpr std::size_t key_slice_bytes = 128_KiB;

}  // namespace

std::uint64_t get_total_size(std::span<const Run> runs) {
  std::uint64_t total = 0;
  for (const Run& run : runs) total += run.size();
  return total;
}

void build_sparse_indexes(ShuffleContext& shuffle_context, std::span<Run> runs) {
  const std::uint64_t stride = std::max<std::uint64_t>(shuffle_context.spill_pool.page_bytes() / 4,
                                                       get_total_size(runs) / max_index_entries) +
                               1;
  std::minstd_rand random(static_cast<std::uint32_t>(shuffle_context.seed + 1));
  RunReader reader(RunReader::keep, 256_KiB);
  for (Run& run : runs) {
    std::uint64_t next_index_offset = run.begin + random() % stride;
    for (reader.seek(run, run.begin); reader.next() && reader.next_offset() != run.end;) {
      if (reader.next_offset() < next_index_offset) continue;
      next_index_offset = run.sparse_index.emplace_back(reader.next_offset()) + stride;
      shuffle_context.poll();
    }
  }
}

bool RunReader::next_bounded() {
  return next_within(std::max(read_bytes_, spill_buffer_->page_bytes()));
}

bool RunReader::next_within(std::size_t max_record_bytes) {
  if (next_buffered()) return true;
  is_partial_ = false;
  const std::uint64_t begin = next_offset();
  if (mode_ == release && released_offset_ != begin)
    spill_buffer_->release(std::exchange(released_offset_, begin), begin);
  if (begin == end_offset_) {
    key_ = nullptr;
    return false;
  }
  const std::string_view resident_bytes =
      spill_buffer_->in_memory(begin).substr(0, end_offset_ - begin);
  if (!resident_bytes.empty()) {
    next_ = resident_bytes.data();
    end_ = next_ + resident_bytes.size();
    offset_ = begin + resident_bytes.size();
  }
  while (!next_buffered() && !try_next_partial(max_record_bytes)) refill_buffer();
  return true;
}

bool RunReader::try_next_partial(std::size_t max_record_bytes) {
  const char* key_begin = next_;
  const std::size_t key_size = get_varint(key_begin);
  const std::size_t record_size = key_size + get_varint(key_begin);
  if (key_begin > end_ || record_size <= max_record_bytes) return false;
  const auto buffered_bytes = static_cast<std::size_t>(end_ - key_begin);
  if (buffered_bytes < std::min(key_size, min_key_prefix_bytes)) return false;
  partial_ = {
      .record_offset = next_offset(), .key_offset = offset_ - buffered_bytes, .key_size = key_size};
  is_partial_ = true;
  key_ = key_begin;
  values_ = next_ = end_ = key_begin + std::min(key_size, buffered_bytes);
  offset_ = partial_.key_offset + record_size;
  return true;
}

std::string_view RunReader::read_key_slice(std::size_t key_offset, Buffer& scratch) const {
  if (key_offset < key().size()) return key().substr(key_offset);
  scratch.clear();
  // Slices double in size, so that keys which differ early cost little to compare.
  const std::size_t size = std::min({get_key_size() - key_offset, key_offset, key_slice_bytes});
  append_from_spill_buffer(partial_.key_offset + key_offset, size, scratch);
  return scratch.view();
}

void RunReader::read_key_suffix(Buffer& destination) const {
  append_from_spill_buffer(partial_.key_offset + key().size(), partial_.key_size - key().size(),
                           destination);
}

void RunReader::read_values(Buffer& destination) const {
  const std::uint64_t values_offset = partial_.key_offset + partial_.key_size;
  append_from_spill_buffer(values_offset, offset_ - values_offset, destination);
}

void RunReader::append_from_spill_buffer(std::uint64_t offset, std::size_t size,
                                         Buffer& destination) const {
  char* const begin = destination.prepare_append(size);
  spill_buffer_->read(offset, {begin, size});
  destination.commit_append(begin + size);
}

void RunReader::refill_buffer() {
  const auto retained_count = static_cast<std::size_t>(end_ - next_);
  const std::size_t page_size = spill_buffer_->page_bytes();
  // From memory, only slightly more than the record that spans two extents is copied.
  const std::size_t requested_bytes =
      spill_buffer_->in_memory(offset_).empty()
          ? std::max<std::size_t>(read_bytes_ / page_size, 1) * page_size - offset_ % page_size
          : std::min(retained_count + 256, page_size - offset_ % page_size);
  const std::size_t count = std::min(requested_bytes, end_offset_ - offset_);
  if (next_ != buffer_.data()) {
    buffer_.clear();
    buffer_.prepare_append(retained_count);
    std::copy(next_, end_, buffer_.data());
  }
  buffer_.truncate(retained_count);
  char* const destination = buffer_.prepare_append(count);
  spill_buffer_->read(std::exchange(offset_, offset_ + count), {destination, count});
  next_ = buffer_.data();
  end_ = destination + count;
}

std::uint64_t RunReader::offset() const {
  if (key_ == nullptr) return end_offset_;
  if (is_partial_) return partial_.record_offset;
  std::array<char, 2 * max_varint_size + padding> sizes{};
  const char* const end = put_varint(put_varint(sizes.data(), key().size()), values().size());
  return next_offset() - static_cast<std::uint64_t>((next_ - key_) + (end - sizes.data()));
}

RunWriter::RunWriter(ShuffleContext& shuffle_context)
    : shuffle_context_(shuffle_context),
      index_stride_(shuffle_context.spill_pool.page_bytes() / 4 + 1),
      random_state_(static_cast<std::uint32_t>(shuffle_context.seed * 2'654'435'761 + 1)) {
  start_run();
}

void RunWriter::add_unbuffered(std::string_view key, std::string_view values) {
  flush_buffer();
  write_record(key, values);
  run_maintenance();
}

std::string_view RunWriter::defer_key(std::string_view key) {
  flush_buffer();
  deferred_key_ = key;
  maintenance_threshold_ = 0;
  return key.substr(0, 0);
}

void RunWriter::write_record(std::string_view key, std::string_view values) {
  std::array<char, (2 * max_varint_size) + padding> header{};
  const char* const header_end = put_varint(put_varint(header.data(), key.size()), values.size());
  run_.spill_buffer->append({header.data(), header_end});
  run_.spill_buffer->append(key);
  run_.spill_buffer->append(values);
  shuffle_context_.poll();
}

void RunWriter::flush_buffer() {
  run_.spill_buffer->append(write_buffer_.view());
  write_buffer_.clear_and_shrink();
}

std::uint64_t RunWriter::size() const { return run_.spill_buffer->size() + write_buffer_.size(); }

Run RunWriter::finish(RunOrder order) {
  flush_buffer();
  run_.spill_buffer->seal();
  run_.order = order;
  run_.end = run_.spill_buffer->size();
  if (!run_.sparse_index.empty() && run_.sparse_index.back() == run_.end)
    run_.sparse_index.pop_back();
  Run run = std::move(run_);
  start_run();
  return run;
}

void RunWriter::limit_sparse_indexes(std::span<Run> runs) {
  std::size_t count = 0;
  for (const Run& run : runs) count += run.sparse_index.size();
  if (count <= max_index_entries) return;
  for (Run& run : runs) halve_sparse_index(run.sparse_index);
  index_stride_ *= 2;
}

void RunWriter::widen_size_field(std::size_t offset, std::size_t size) {
  std::array<char, max_varint_size> varint{};
  const auto width = static_cast<std::size_t>(put_varint(varint.data(), size) - varint.data());
  char* const end = write_buffer_.prepare_append(width);
  write_buffer_.commit_append(end + width - 1);
  std::copy_backward(write_buffer_.data() + offset + 1, end, end + width - 1);
  std::copy_n(varint.data(), width, write_buffer_.data() + offset);
}

void RunWriter::run_maintenance() {
  if (!deferred_key_.empty()) {
    const char* values = write_buffer_.data() + 1;  // Skips the size of the empty key.
    const std::size_t values_size = get_varint(values);
    write_record(std::exchange(deferred_key_, {}), {values, values_size});
    write_buffer_.clear_and_shrink();
  }
  const std::uint64_t offset = size();
  if (offset >= next_index_offset_) {
    run_.sparse_index.push_back(offset);
    next_index_offset_ = offset + index_stride_;
    limit_sparse_indexes({&run_, 1});
  }
  const std::size_t write_size = 8 * run_.spill_buffer->page_bytes();
  if (write_buffer_.size() >= write_size) {
    flush_buffer();
    shuffle_context_.poll();
  }
  maintenance_threshold_ =
      std::min<std::uint64_t>(write_size, next_index_offset_ - run_.spill_buffer->size());
}

// The first index entry has a random offset. Ranks have similar runs, so with a fixed offset they
// would all sample the same few keys.
void RunWriter::start_run() {
  run_ = {.order = {},
          .spill_buffer = std::make_shared<SpillBuffer>(shuffle_context_.spill_pool),
          .sparse_index = {}};
  write_buffer_.clear();
  next_index_offset_ = generate_random() % index_stride_;
  maintenance_threshold_ = 0;
}

std::uint_fast32_t RunWriter::generate_random() {
  return random_state_ = std::minstd_rand(random_state_)();
}

void RunWriter::halve_sparse_index(std::vector<std::uint64_t>& sparse_index) {
  std::size_t retained_count = 0;
  for (std::size_t i = generate_random() / 7 % 2; i < sparse_index.size(); i += 2)
    sparse_index[retained_count++] = sparse_index[i];
  sparse_index.resize(retained_count);
  sparse_index.shrink_to_fit();
}

}  // namespace millrace
