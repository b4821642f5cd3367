#include "millrace/shuffle/key_table.hpp"

#include <algorithm>
#include <new>

#include "millrace/shuffle/key_sort.hpp"

namespace millrace {
namespace {

/// The memory per key in the index or, later, in the sort.
constexpr std::size_t overhead_bytes_per_key = 18;
/// A table grows beyond this size only if combining is effective, because a larger table sorts more
/// slowly.
constexpr std::size_t initial_check_bytes = 40_MiB;
/// The number of flushes that bypass combining before it is retried.
constexpr unsigned bypass_flush_count = 31;

/// Without combining, a table that fits in the CPU cache is the fastest to sort and write. The
/// limit grows with `flush_count`, so that a large input does not produce too many runs for one
/// merge.
std::size_t get_bypass_flush_bytes(std::uint64_t flush_count) {
  return 8_MiB << (std::clamp<std::uint64_t>(flush_count / 32, 2, 10) - 2);
}

}  // namespace

KeyTable::KeyTable(std::size_t entry_size, std::size_t byte_limit, bool deduplicates_keys)
    : entry_size_(entry_size),
      byte_limit_(byte_limit),
      max_size_(std::min<std::size_t>(byte_limit / entry_size + 2 * queue_size, UINT32_MAX)),
      entries_((max_size_ + 1) * entry_size),
      remaining_bypass_flushes_(deduplicates_keys ? 0 : UINT64_MAX) {
  new (entries_.data()) PackedKey();
  clear();
}

std::span<const std::uint32_t> KeyTable::resolve() {
  const std::size_t count = queued_count_;
  if (is_combining_) {
    if (size_ + count > index_.capacity())
      rebuild_index(std::max(size_ * (size_ < 100'000 ? 4 : 2), size_ + count));
    index_.find_batch<true>(batch_, count, [this](std::size_t i) { return find_or_add(i); });
  } else {
    for (std::size_t i = 0; i < count; ++i) batch_.refs[i] = add_entry(i);
  }
  input_key_count_ += count;
  queued_count_ = queued_bytes_ = 0;
  queued_texts_.clear();
  return {batch_.refs.data(), count};
}

bool KeyTable::queue_long_key(std::size_t queue_index, std::string_view key) {
  if (is_combining_) {
    index_.stage(batch_, queue_index, key);
    // A large key is copied once, to its final address, even if it turns out to be a duplicate.
    batch_.texts[queue_index] =
        key.size() > large_record_bytes ? store_text(key) : queued_texts_.copy(key);
  } else {  // The key is always added, so its text is copied directly to its final address.
    batch_.keys[queue_index] = PackedKey::make_unhashed();
    batch_.texts[queue_index] = store_text(key);
  }
  queued_bytes_ += key.size();
  return queue_index + 1 == queue_size || queued_bytes_ > 128_KiB;
}

inline std::string_view KeyTable::store_text(std::string_view key) {
  return PackedKey::store_text(key, long_keys_.allocate(PackedKey::get_external_size(key)));
}

inline std::uint32_t KeyTable::find_or_add(std::size_t queue_index) {
  std::uint32_t key_id = index_.find(batch_, queue_index);
  if (key_id == 0) {
    key_id = add_entry(queue_index);
    index_.insert(batch_.hashes[queue_index], key_id);
  }
  return key_id;
}

std::size_t KeyTable::bytes() const {
  return size_ * (entry_size_ + overhead_bytes_per_key) + long_keys_.used();
}

bool KeyTable::is_full(std::size_t value_bytes) {
  const std::size_t total_bytes = bytes() + value_bytes;
  const bool is_over_limit = total_bytes > byte_limit_;
  if (!is_combining_) return is_over_limit || total_bytes > get_bypass_flush_bytes(flush_count_);
  if (!is_over_limit && total_bytes < next_check_bytes_) return false;
  next_check_bytes_ *= 2;
  const bool is_combining_effective = input_key_count_ - size_ > input_key_count_ / 10;
  if (!is_combining_effective) remaining_bypass_flushes_ = bypass_flush_count;
  return is_over_limit || !is_combining_effective;
}

std::span<const std::uint32_t> KeyTable::sort() {
  index_.release();
  return sort_keys(index_, size_, sort_storage_);
}

void KeyTable::clear(std::size_t capacity) {
  // The next keys may use the buffers in different proportions, so large buffers are freed.
  if (bytes() > std::max(byte_limit_ / 8, 9_MiB)) {
    entries_.discard();
    new (entries_.data()) PackedKey();
    long_keys_ = Arena();
    sort_storage_ = AlignedBuffer();
  }
  size_ = 0;
  input_key_count_ = 0;
  ++flush_count_;
  next_check_bytes_ = initial_check_bytes;
  long_keys_.clear();
  is_combining_ = remaining_bypass_flushes_ == 0;
  if (!is_combining_) --remaining_bypass_flushes_;
  rebuild_index(capacity);
}

inline std::uint32_t KeyTable::add_entry(std::size_t queue_index) {
  PackedKey& stored =
      *new (entries_.data() + ++size_ * entry_size_) PackedKey(batch_.keys[queue_index]);
  if (stored.is_long()) {
    const std::string_view text = batch_.texts[queue_index];
    stored.attach(is_combining_ && text.size() <= large_record_bytes ? store_text(text) : text);
  }
  return static_cast<std::uint32_t>(size_);
}

void KeyTable::rebuild_index(std::size_t capacity) {
  constexpr std::uint32_t prefetch_distance = 64;
  index_.reset(entries_.data(), entry_size_, capacity);
  std::array<std::uint64_t, prefetch_distance> hashes{};
  for (std::uint32_t key_id = 1; key_id <= size_ + prefetch_distance; ++key_id) {
    std::uint64_t& hash = hashes[key_id % prefetch_distance];
    if (key_id > prefetch_distance) index_.insert(hash, key_id - prefetch_distance);
    if (key_id <= size_) index_.prefetch(hash = index_.key(key_id).to_lookup_key().hash());
  }
}

}  // namespace millrace
