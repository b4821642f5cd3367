#include "millrace/formats/parquet/writer/dictionary.hpp"

namespace millrace::parquet_writer {

void Dictionary::add_values(std::span<const std::string_view> values, HashIndex::Batch& batch,
                            std::vector<std::uint32_t>& indexes,
                            std::vector<std::string_view>& new_values) {
  if (keys_.size() + values.size() > keys_.capacity()) grow_to(2 * (keys_.size() + values.size()));
  for (std::size_t index = 0; index < values.size(); ++index)
    index_.stage(batch, index, values[index]);
  index_.find_batch<true>(batch, values.size(), [&](std::size_t index) {
    if (const std::uint32_t ref = index_.find(batch, index); ref != 0) return ref;
    std::string_view text = new_values.emplace_back(values[index]);
    if (batch.keys[index].is_long())
      text = PackedKey::store_text(text, long_values_.allocate(PackedKey::get_external_size(text)));
    return add_key(batch.keys[index], batch.hashes[index], text);
  });
  indexes.resize(indexes.size() + values.size());
  std::ranges::transform(std::span(batch.refs).first(values.size()),
                         std::span(indexes).last(values.size()).begin(),
                         [](std::uint32_t ref) { return ref - 1; });
}

void Dictionary::clear() {
  // Clearing a large index would dominate the time of many small chunks.
  if (keys_.capacity() > 64 * keys_.size() + 4 * HashIndex::batch_size) *this = {};
  if (size() == 0) return;
  keys_.resize(1);
  long_values_.clear();
  index_.reset(std::bit_cast<const char*>(keys_.data()), sizeof(PackedKey), keys_.capacity());
}

void Dictionary::grow_to(std::size_t capacity) {
  const std::vector<PackedKey> old_keys = std::exchange(keys_, {});
  keys_.reserve(capacity);
  keys_.emplace_back();
  index_.reset(std::bit_cast<const char*>(keys_.data()), sizeof(PackedKey), keys_.capacity());
  for (const PackedKey& key : std::span(old_keys).subspan(1))
    add_key(key, key.to_lookup_key().hash(), key.text());
}

std::uint32_t Dictionary::add_key(const PackedKey& key, std::uint64_t hash,
                                  std::string_view stored_text) {
  keys_.push_back(key);
  if (key.is_long()) keys_.back().attach(stored_text);
  const auto ref = static_cast<std::uint32_t>(size());
  index_.insert(hash, ref);
  return ref;
}

}  // namespace millrace::parquet_writer
