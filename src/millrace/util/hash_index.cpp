#include "millrace/util/hash_index.hpp"

#include <xxhash.h>
#include <algorithm>
#include "millrace/util/error.hpp"

namespace millrace {

LeadingBytes detail::copy_leading_bytes(std::string_view text) {
  std::array<char, 16> bytes{};
  text.copy(bytes.data(), 15);
  bytes.back() = static_cast<char>(text.size());
  return std::bit_cast<LeadingBytes>(bytes);
}

std::string_view PackedKey::store_text(std::string_view text, char* destination) {
  check_record_size(text.size(), "a key");
  store(destination, static_cast<std::uint32_t>(text.size()));
  char* const copy = destination + sizeof(std::uint32_t);
  return {copy, text.copy(copy, text.size())};
}

std::uint64_t PackedKey::hash_long_key(std::string_view text) {
  return XXH3_64bits(text.data(), text.size());
}

void HashIndex::reset(const char* entries, std::size_t stride, std::size_t capacity) {
  const std::size_t bytes = get_required_bytes(capacity);
  if (bytes > owned_buckets_.size()) {
    release();  // First, so that the new buckets can reuse the memory.
    owned_buckets_.reserve(bytes);
  } else {
    std::fill_n(owned_buckets_.data(), bytes, 0);
  }
  adopt(entries, stride, {owned_buckets_.data(), bytes});
}

void HashIndex::adopt(const char* entries, std::size_t stride, std::string_view buckets) {
  entries_ = entries;
  stride_ = stride;
  buckets_ = std::bit_cast<Bucket*>(buckets.data());
  bucket_count_ = buckets.size() / sizeof(Bucket);
}

void HashIndex::find_candidates(Batch& batch, std::size_t count) const {
  // Variable-size entries are indexed with a small stride, and most end within 48 bytes.
  const std::size_t last_byte =
      stride_ < sizeof(PackedKey) ? 47 : std::min<std::size_t>(stride_, 64) - 1;
  for (std::size_t i = 0; i < count; ++i) {
    const Bucket& bucket = *get_initial_bucket(batch.hashes[i]);
    const unsigned match_mask = bucket.match_tags(batch.hashes[i]) | 1U << slot_count;
    const std::uint32_t ref = bucket.refs[static_cast<unsigned>(std::countr_zero(match_mask))];
    __builtin_prefetch(&key(ref));
    __builtin_prefetch(entries_ + ref * stride_ + last_byte);
    batch.refs[i] = ref;
  }
}

}  // namespace millrace
