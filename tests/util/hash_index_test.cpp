// Compares HashIndex with a std::map from key to entry index.
#include "millrace/util/hash_index.hpp"

#include "support/support.hpp"

namespace millrace::test {
namespace {

/// The entries that a HashIndex refers to, followed in the same buffer by the text of long keys.
class KeyEntries {
 public:
  static constexpr std::size_t stride = sizeof(PackedKey);

  /// `keys[i]` becomes the entry with index `i + 1`.
  explicit KeyEntries(const Strings& keys) {
    std::size_t text_offset = (keys.size() + 1) * stride;
    std::size_t total_bytes = text_offset;
    for (const std::string& key : keys) total_bytes += PackedKey::get_external_size(key);
    storage_.reserve(total_bytes);
    PackedKey* entry = std::construct_at(storage_.as<PackedKey>());
    for (const std::string& key : keys) {
      std::construct_at(++entry, key);
      if (!entry->is_long()) continue;
      entry->attach(PackedKey::store_text(key, storage_.data() + text_offset));
      text_offset += PackedKey::get_external_size(key);
    }
  }

  const char* data() const { return storage_.data(); }

 private:
  AlignedBuffer storage_;
};

struct KeySet {
  Strings present_keys;
  /// Contains each present key, and about as many absent keys with similar bytes.
  Strings lookup_keys;
  std::map<std::string, std::uint32_t> refs;

  std::uint32_t get_expected_ref(const std::string& key) const {
    const auto entry = refs.find(key);
    return entry == refs.end() ? 0 : entry->second;
  }
};

KeySet generate_key_set(Random& random) {
  KeySet key_set;
  key_set.lookup_keys = random.vocabulary(random.scale(4000));
  // These differ only in size, on both sides of PackedKey::max_inline_size.
  for (std::size_t size = 0; size < 20; ++size) key_set.lookup_keys.emplace_back(size, '\0');
  for (const std::string& key : key_set.lookup_keys) {
    const auto ref = static_cast<std::uint32_t>(key_set.present_keys.size() + 1);
    if (random.one_in(2) && key_set.refs.emplace(key, ref).second)
      key_set.present_keys.push_back(key);
  }
  return key_set;
}

void insert_keys(HashIndex& index, const Strings& keys) {
  for (std::uint32_t ref = 0; const std::string& key : keys)
    index.insert(PackedKey(key).hash(), ++ref);
}

void expect_lookups_match(const HashIndex& index, const KeySet& key_set) {
  for (const std::string& key : key_set.lookup_keys)
    ASSERT_EQ(index.find(key), key_set.get_expected_ref(key)) << printable(key);
}

template <bool resolves_absent>
void expect_batch_matches(const HashIndex& index, const KeySet& key_set,
                          std::span<const std::string> keys) {
  const auto batch = std::make_unique<HashIndex::Batch>();
  for (std::size_t i = 0; i < keys.size(); ++i) index.stage(*batch, i, keys[i]);
  std::vector<std::size_t> resolved_indexes;
  index.find_batch<resolves_absent>(*batch, keys.size(), [&](std::size_t i) {
    resolved_indexes.push_back(i);
    return index.find(*batch, i);
  });
  ASSERT_EQ(std::ranges::adjacent_find(resolved_indexes, std::greater_equal{}),
            resolved_indexes.end());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const std::uint32_t expected_ref = key_set.get_expected_ref(keys[i]);
    ASSERT_EQ(batch->refs[i], expected_ref) << printable(keys[i]);
    if (resolves_absent && expected_ref == 0) {
      ASSERT_TRUE(std::ranges::binary_search(resolved_indexes, i)) << printable(keys[i]);
    }
  }
}

TEST(HashIndex, SingleAndBatchedLookupsMatchTheModel) {
  for_each_seed(20, [](Random& random) {
    const KeySet key_set = generate_key_set(random);
    const KeyEntries entries(key_set.present_keys);
    HashIndex index;
    index.reset(entries.data(), KeyEntries::stride, key_set.present_keys.size());
    ASSERT_GE(index.capacity(), key_set.present_keys.size());
    insert_keys(index, key_set.present_keys);
    expect_lookups_match(index, key_set);
    for (const auto& [key, ref] : key_set.refs) ASSERT_EQ(index.key(ref).text(), key);

    for (std::span<const std::string> keys = key_set.lookup_keys; !keys.empty();) {
      const std::size_t count =
          std::min(keys.size(),
                   random.one_in(2) ? HashIndex::batch_size : random.scale(HashIndex::batch_size));
      expect_batch_matches<true>(index, key_set, keys.first(count));
      expect_batch_matches<false>(index, key_set, keys.first(count));
      keys = keys.subspan(count);
    }
  });
}

TEST(HashIndex, CollisionsOverflowFromTheLastBucketToTheFirst) {
  constexpr std::uint64_t last_bucket_hash = UINT64_MAX;
  Strings keys;
  for (std::size_t i = 0; i < 40; ++i) keys.push_back(std::string(i, 'k'));
  const KeyEntries entries(keys);
  HashIndex index;
  index.reset(entries.data(), KeyEntries::stride, keys.size());
  for (std::uint32_t key_count = 1; key_count <= keys.size(); ++key_count) {
    index.insert(last_bucket_hash, key_count);
    for (std::uint32_t i = 0; i < keys.size(); ++i)
      ASSERT_EQ(index.find(PackedKey(keys[i]), last_bucket_hash, keys[i]),
                i < key_count ? i + 1 : 0);
  }
}

TEST(HashIndex, LongKeysWithEqualHashesAreComparedByText) {
  const std::string key(30, 'a');
  const KeyEntries entries({key});
  HashIndex index;
  index.reset(entries.data(), KeyEntries::stride, 1);
  insert_keys(index, {key});
  const PackedKey lookup_key(key);
  EXPECT_EQ(index.find(lookup_key, lookup_key.hash(), key), 1);
  EXPECT_EQ(index.find(lookup_key, lookup_key.hash(), std::string(29, 'a') + 'b'), 0);
}

TEST(HashIndex, ResetRemovesAllKeys) {
  const Strings keys{"", "short", "longer than the inline size"};
  const KeyEntries entries(keys);
  HashIndex index;
  index.reset(entries.data(), KeyEntries::stride, 100);
  for (const std::size_t capacity : {100U, 3U, 10'000U}) {
    insert_keys(index, keys);
    index.reset(entries.data(), KeyEntries::stride, capacity);
    for (const std::string& key : keys) EXPECT_EQ(index.find(key), 0) << capacity;
  }
}

TEST(HashIndex, AdoptsBucketsThatWereBuiltAtAnotherAddress) {
  for_each_seed(5, [](Random& random) {
    const KeySet key_set = generate_key_set(random);
    const std::size_t bucket_bytes = HashIndex::get_required_bytes(key_set.present_keys.size());
    const AlignedBuffer copied_buckets(bucket_bytes);
    {
      const KeyEntries entries(key_set.present_keys);
      const AlignedBuffer buckets(bucket_bytes);
      HashIndex builder;
      builder.adopt(entries.data(), KeyEntries::stride, {buckets.data(), bucket_bytes});
      insert_keys(builder, key_set.present_keys);
      std::copy_n(buckets.data(), bucket_bytes, copied_buckets.data());
    }
    const KeyEntries entries(key_set.present_keys);
    HashIndex index;
    index.adopt(entries.data(), KeyEntries::stride, {copied_buckets.data(), bucket_bytes});
    expect_lookups_match(index, key_set);
  });
}

}  // namespace
}  // namespace millrace::test
