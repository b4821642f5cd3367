// A bucketized hash index with batched, prefetching lookups, and its fixed-size key type.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include <algorithm>
#include "millrace/util/bytes.hpp"
#include "millrace/util/memory.hpp"

namespace millrace {

/// The first 15 bytes of a string, padded with zeros, followed by its size (16 if it is longer).
struct LeadingBytes {
  std::uint64_t low;
  std::uint64_t high;
};

namespace detail {

inline constexpr auto leading_byte_masks = [] {
  std::array<LeadingBytes, 17> masks{};
  for (std::size_t size = 0; size <= 16; ++size)
    for (std::size_t i = 0; i < size && i < 15; ++i)
      (i < 8 ? masks[size].low : masks[size].high) |= 0xFFULL << i % 8 * 8;
  return masks;
}();

[[gnu::pure]] LeadingBytes copy_leading_bytes(std::string_view text);

}  // namespace detail

inline LeadingBytes load_leading_bytes(std::string_view text) {
  text = {text.data(), std::min<std::size_t>(text.size(), 16)};
  if (!is_short_loadable(text)) [[unlikely]]
    return detail::copy_leading_bytes(text);
  const LeadingBytes& mask = detail::leading_byte_masks[text.size()];
  return {load_short<std::uint64_t>(text) & mask.low,
          (load_short<std::uint64_t>(text, 8) & mask.high) | std::uint64_t{text.size()} << 56};
}

/// A hash-table key that compares as two integers.
///
///   up to 15 bytes   | bytes, padded with zeros                           | size |
///   longer           | offset from `this` to its text | 56 bits of hash   |  FF  |
///
/// A long key's text is stored externally, as a 32-bit size and the bytes. The offset is relative,
/// so memory that contains both can be moved or shared. It is 0 in a lookup key.
class PackedKey {
 public:
  static constexpr std::size_t max_inline_size = 15;

  /// Constructs a sentinel that is equal to no key.
  PackedKey() = default;

  explicit PackedKey(std::string_view text)
      : PackedKey(text.size() <= max_inline_size
                      ? load_leading_bytes(text)
                      : LeadingBytes{0, hash_long_key(text) | long_key_tag}) {}

  /// Returns the number of bytes that store_text() needs for `text`, or 0 for a short key.
  static std::size_t get_external_size(std::string_view text) {
    return text.size() > max_inline_size ? sizeof(std::uint32_t) + text.size() : 0;
  }

  /// Copies a long key's `text` and its size to `destination`, and returns the copied text.
  static std::string_view store_text(std::string_view text, char* destination);

  /// Links a long key to `stored_text`, a result of store_text(). The key must be at its final
  /// address.
  void attach(std::string_view stored_text) {
    low_ = std::bit_cast<std::uintptr_t>(stored_text.data()) - sizeof(std::uint32_t) -
           std::bit_cast<std::uintptr_t>(this);
  }

  /// Returns a long key without a hash, for an entry that is sorted but never looked up.
  static PackedKey make_unhashed() { return PackedKey(LeadingBytes{0, long_key_tag}); }

  bool is_long() const { return high_ >= long_key_tag; }

  /// Returns the address of an attached long key's size and text.
  const char* get_external_data() const {
    return std::bit_cast<const char*>(std::bit_cast<std::uintptr_t>(this) + low_);
  }

  /// Requires a short or attached key.
  std::string_view text() const {
    if (!is_long()) return {std::bit_cast<const char*>(this), high_ >> 56};
    return {get_external_data() + sizeof(std::uint32_t), load<std::uint32_t>(get_external_data())};
  }

  /// Requires a lookup key; see to_lookup_key().
  std::uint64_t hash() const {
    const Uint128 product = Uint128{low_ ^ 0xA0761D6478BD642F} * (high_ ^ 0x9E3779B97F4A7C15);
    return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
  }

  /// Returns the lookup key that corresponds to this stored key.
  PackedKey to_lookup_key() const {
    PackedKey key = *this;
    key.low_ = is_long() ? 0 : low_;
    return key;
  }

  /// Returns 0 if both are the same short key. It is branch-free.
  std::uint64_t difference(const PackedKey& other) const {
    return (low_ ^ other.low_) | (high_ ^ other.high_);
  }

  /// Whether this stored key equals `lookup_key`, which was constructed from `lookup_text`.
  bool matches(const PackedKey& lookup_key, std::string_view lookup_text) const {
    return high_ == lookup_key.high_ &&
           (low_ == lookup_key.low_ || (is_long() && text() == lookup_text));
  }

 private:
  static constexpr std::uint64_t long_key_tag = 0xFFULL << 56;

  explicit PackedKey(LeadingBytes bytes) : low_(bytes.low), high_(bytes.high) {}

  [[gnu::pure]] static std::uint64_t hash_long_key(std::string_view text);

  std::uint64_t low_ = 0;
  std::uint64_t high_ = 0xFEULL << 56;
};

/// A hash index over an array of entries that the caller owns. The entry with index `ref` starts
/// with a PackedKey at `entries + ref * stride`. Index 0 means "not found", and that entry must
/// contain a default-constructed PackedKey.
class HashIndex {
 public:
  /// The number of lookups whose cache misses overlap.
  static constexpr std::size_t batch_size = 512;

  /// Keys that are looked up together.
  struct Batch {
    std::array<PackedKey, batch_size> keys;
    std::array<std::uint64_t, batch_size> hashes{};
    /// Set only for long keys.
    std::array<std::string_view, batch_size> texts;
    std::array<std::uint32_t, batch_size> refs{};
  };

  /// Clears the index and allocates buckets for `capacity` keys.
  void reset(const char* entries, std::size_t stride, std::size_t capacity);

  /// Returns the size of the `buckets` that adopt() needs for `capacity` keys.
  static std::size_t get_required_bytes(std::size_t capacity) {
    return (capacity / keys_per_bucket + 1) * sizeof(Bucket);
  }

  /// Borrows `buckets`, which must be aligned to 64 bytes and contain either zeros or the buckets
  /// of an index over the same entries.
  void adopt(const char* entries, std::size_t stride, std::string_view buckets);

  /// Frees the buckets. Until the next reset(), only key() may be called.
  void release() { owned_buckets_ = AlignedBuffer(); }

  std::size_t capacity() const { return bucket_count_ * keys_per_bucket; }

  const PackedKey& key(std::uint32_t ref) const {
    return *std::bit_cast<const PackedKey*>(entries_ + ref * stride_);
  }

  void prefetch(std::uint64_t hash) const { __builtin_prefetch(get_initial_bucket(hash)); }

  /// Adds entry `ref`, whose key must be absent. The key count must be below capacity().
  void insert(std::uint64_t hash, std::uint32_t ref) {
    Bucket* bucket = get_initial_bucket(hash);
    while (bucket->size == slot_count) bucket = get_next_bucket(bucket);
    const std::size_t slot = bucket->size++;
    bucket->tags[slot] = static_cast<std::uint8_t>(hash);
    bucket->refs[slot] = ref;
    bucket->refs[slot_count] = slot + 1 == slot_count ? ref : 0;
  }

  /// Returns the index of the key's entry, or 0. `text` is read only if the key is long.
  std::uint32_t find(const PackedKey& lookup_key, std::uint64_t hash, std::string_view text) const {
    for (Bucket* bucket = get_initial_bucket(hash);; bucket = get_next_bucket(bucket)) {
      for (unsigned match_mask = bucket->match_tags(hash) & ((1U << slot_count) - 1);
           match_mask != 0; match_mask &= match_mask - 1) {
        const std::uint32_t ref = bucket->refs[static_cast<unsigned>(std::countr_zero(match_mask))];
        if (key(ref).matches(lookup_key, text)) return ref;
      }
      if (bucket->size < slot_count) return 0;
    }
  }

  std::uint32_t find(std::string_view text) const {
    const PackedKey lookup_key(text);
    return find(lookup_key, lookup_key.hash(), text);
  }

  std::uint32_t find(const Batch& batch, std::size_t i) const {
    return find(batch.keys[i], batch.hashes[i], batch.texts[i]);
  }

  /// Stores the key `text` at index `i` of `batch`, and prefetches its bucket. A long `text` is
  /// borrowed.
  void stage(Batch& batch, std::size_t i, std::string_view text) const {
    if (text.size() > PackedKey::max_inline_size) batch.texts[i] = text;
    const std::uint64_t hash = std::construct_at(&batch.keys[i], text)->hash();
    prefetch(hash);
    batch.hashes[i] = hash;
  }

  /// Sets `batch.refs` for the first `count` staged keys. Most keys match their first candidate,
  /// which is found in branch-free loops that each prefetch for the next. The ref of any other key
  /// is `resolve_collision(i)`, called in index order. If `resolves_absent` is false, a key that is
  /// known to be absent gets ref 0 without that call.
  template <bool resolves_absent, class ResolveCollision>
  void find_batch(Batch& batch, std::size_t count, ResolveCollision resolve_collision) const {
    find_candidates(batch, count);
    std::array<std::uint64_t, batch_size / 64> unresolved_mask{};
    for (std::size_t begin = 0; begin < count; begin += 64) {
      std::uint64_t bits = 0;
      for (std::size_t i = std::min(count, begin + 64); i-- > begin;) {
        const std::uint32_t ref = batch.refs[i];
        const std::uint64_t difference = key(ref).difference(batch.keys[i]);
        bits = 2 * bits + (difference != 0 ? 1U : 0U) * (resolves_absent || ref != 0 ? 1U : 0U);
      }
      unresolved_mask[begin / 64] = bits;
    }
    for_each_bit(unresolved_mask, [&](std::size_t i) { prefetch_text(batch.refs[i]); });
    for_each_bit(unresolved_mask, [&](std::size_t i) { batch.refs[i] = resolve_collision(i); });
  }

 private:
  static constexpr std::size_t slot_count = 11;
  static constexpr std::size_t keys_per_bucket = 7;

  /// One cache line. Slots are filled in order, and an empty slot has ref 0. The extra last ref is
  /// 0 until the bucket is full, after which keys may have overflowed to the next bucket.
  struct alignas(64) Bucket {
    std::array<std::uint8_t, 15> tags;
    std::uint8_t size;
    std::array<std::uint32_t, slot_count + 1> refs;

    unsigned match_tags(std::uint64_t hash) const {
      return to_bit_mask(load<Bytes16>(this) == static_cast<std::uint8_t>(hash));
    }
  };

  Bucket* get_initial_bucket(std::uint64_t hash) const {
    return buckets_ + static_cast<std::size_t>(Uint128{hash} * bucket_count_ >> 64);
  }

  Bucket* get_next_bucket(Bucket* bucket) const {
    return bucket + 1 == buckets_ + bucket_count_ ? buckets_ : bucket + 1;
  }

  /// Sets each ref to the first entry whose tag matches. A ref is 0 only if the key is absent.
  void find_candidates(Batch& batch, std::size_t count) const;

  void prefetch_text(std::uint32_t ref) const {
    const char* const text = key(ref).is_long() ? key(ref).get_external_data() : entries_;
    __builtin_prefetch(text);
    __builtin_prefetch(text + 64);
  }

  static void for_each_bit(std::span<const std::uint64_t> words, auto visit) {
    for (std::size_t word = 0; word < words.size(); ++word)
      for (std::uint64_t bits = words[word]; bits != 0; bits &= bits - 1)
        visit(64 * word + static_cast<std::size_t>(std::countr_zero(bits)));
  }

  AlignedBuffer owned_buckets_;
  Bucket* buckets_ = nullptr;
  std::size_t bucket_count_ = 0;
  const char* entries_ = nullptr;
  std::size_t stride_ = 0;
};

}  // namespace millrace
