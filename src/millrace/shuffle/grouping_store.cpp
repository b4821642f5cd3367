#include "millrace/shuffle/grouping_store.hpp"

#include <algorithm>

#include "millrace/shuffle/map_output_buffer.hpp"
#include "millrace/util/error.hpp"

namespace millrace {
namespace {

constexpr std::size_t max_chunk_capacity = 2_KiB;
/// A key with more bytes of values than this is written as several records, to keep records small.
constexpr std::size_t max_record_value_bytes = 16_KiB;

template <class Word>
void copy_overlapping_words(char* destination, std::string_view text) {
  const std::size_t last = text.size() - sizeof(Word);
  store(destination, load<Word>(text.data()));
  store(destination + last, load<Word>(text.data() + last));
}

/// Copies `text` without writing past its end, where another key's values may be; a
/// read-modify-write of those bytes would stall on a cache miss. A large `text` is moved.
void copy_exact(char* destination, std::string_view text) {
  if (text.size() > 16) {
    if (text.size() > large_record_bytes) [[unlikely]]
      return move_bytes(destination, text);
    text.copy(destination, text.size());
  } else if (text.size() > 8) {
    copy_overlapping_words<std::uint64_t>(destination, text);
  } else if (text.size() > 4) {
    copy_overlapping_words<std::uint32_t>(destination, text);
  } else if (text.size() > 1) {
    copy_overlapping_words<std::uint16_t>(destination, text);
  } else if (!text.empty()) {
    *destination = text.front();
  }
}

/// Appends `values` to `buffer`. Large `values` are moved.
void append_chunk_values(Buffer& buffer, std::string_view values) {
  if (values.size() <= large_record_bytes) [[likely]]
    return buffer.append(values);
  char* const destination = buffer.prepare_append(values.size());
  move_bytes(destination, values);
  buffer.commit_append(destination + values.size());
}

}  // namespace

void GroupingStore::apply(KeyTable& keys, std::span<const std::uint32_t> key_ids) {
  auto* const entries = std::bit_cast<Entry*>(keys.entries());
  const auto get_append_address = [&](const Entry& entry) {
    return std::bit_cast<char*>(get_chunk(entry.last) + 1) + entry.used;
  };
  for (const std::uint32_t key_id : key_ids)
    if (key_id <= key_count_) __builtin_prefetch(get_append_address(entries[key_id]), 1);

  for (std::size_t i = 0; i < key_ids.size(); ++i) {
    const std::string_view value(queued_values_.data() + value_offsets_[i],
                                 value_offsets_[i + 1] - value_offsets_[i]);
    Entry& entry = entries[key_ids[i]];
    if (key_ids[i] > key_count_) {
      ++key_count_;
      add_chunk(entry, value.size());
      entry.first = entry.last;
    } else if (entry.used + value.size() > entry.capacity) {
      const Entry previous = entry;
      add_chunk(entry, std::max(value.size(),
                                std::min(3 * std::size_t{previous.capacity}, max_chunk_capacity)));
      *get_chunk(previous.last) = {.next = entry.last, .size = previous.used};
    }
    copy_exact(get_append_address(entry), value);
    entry.used += static_cast<std::uint32_t>(value.size());
  }
  queued_values_.clear_and_shrink();
}

inline void GroupingStore::add_chunk(Entry& entry, std::size_t capacity) {
  check_record_size(capacity, "a value");
  capacity = (capacity + sizeof(Chunk) - 1) / sizeof(Chunk) * sizeof(Chunk);
  entry.last = static_cast<std::uint32_t>(chunks_.size() / sizeof(Chunk));
  entry.used = 0;
  entry.capacity = static_cast<std::uint32_t>(capacity);
  chunks_.commit_append(chunks_.prepare_append(sizeof(Chunk) + capacity) + sizeof(Chunk) +
                        capacity);
}

void GroupingStore::write(KeyTable& keys, RunWriter& writer) {
  const auto prefetch = [&](const Entry& entry) {
    // A key that is an entire line of text often extends into a third cache line.
    if (entry.key.is_long()) __builtin_prefetch(entry.key.get_external_data() + 128);
    __builtin_prefetch(get_chunk(entry.first));
    __builtin_prefetch(get_chunk(entry.last));
  };
  visit_sorted<Entry>(keys, prefetch, [&](const Entry& entry) {
    std::uint32_t index = entry.first;
    for (bool is_last = false; !is_last;) {
      writer.add(entry.key.text(), [&](Buffer& destination) {
        for (const std::size_t begin = destination.size();
             !is_last && destination.size() - begin < max_record_value_bytes;
             index = get_chunk(index)->next) {
          is_last = index == entry.last;
          append_chunk_values(destination, {std::bit_cast<const char*>(get_chunk(index) + 1),
                                            is_last ? entry.used : get_chunk(index)->size});
        }
      });
    }
  });
}

}  // namespace millrace
