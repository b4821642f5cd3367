#include "millrace/runtime/cache/broadcast_hash_table.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <new>

#include "millrace/util/error.hpp"
#include "millrace/util/limits.hpp"

namespace millrace {
namespace {

constexpr std::size_t bucket_alignment = 64;

}  // namespace

BroadcastHashTable::Builder::Builder(SharedMemory::SegmentBuilder& segment, std::size_t field_count)
    : segment_(segment), extent_{.field_count = field_count} {
  append_miss_row(pending_, field_count);
}

void BroadcastHashTable::Builder::add_row(std::string_view key,
                                          std::span<const std::string_view> fields) {
  if (pending_.size() >= 256_KiB) {
    segment_.append(pending_.view());
    pending_.clear();
  }
  append_row(pending_, key, fields);
  ++extent_.row_count;
}

void BroadcastHashTable::Builder::finish_table() && {
  segment_.append(pending_.view());
  extent_.byte_count = segment_.size();
  build_index(segment_.finish(get_segment_size(extent_) - extent_.byte_count), extent_, [] {});
}

void BroadcastHashTable::append_miss_row(Buffer& rows, std::size_t field_count) {
  append_fields(rows, 0, std::vector<std::string_view>(field_count));
}

void BroadcastHashTable::append_row(Buffer& rows, std::string_view key,
                                    std::span<const std::string_view> fields) {
  const std::size_t external_key_size = PackedKey::get_external_size(key);
  Row& header = append_fields(rows, external_key_size, fields);
  header.key = PackedKey(key);
  if (external_key_size != 0)
    header.key.attach(PackedKey::store_text(key, rows.data() + rows.size() - external_key_size));
}

BroadcastHashTable::Row& BroadcastHashTable::append_fields(
    Buffer& rows, std::size_t external_key_size, std::span<const std::string_view> fields) {
  const std::size_t first_field_offset = sizeof(Row) + fields.size() * sizeof(std::uint32_t);
  std::size_t size = first_field_offset;
  for (const std::string_view field : fields) size += field.size();
  check_record_size(size, "a row of a cached table");
  size = round_up(size + external_key_size, Row::alignment);

  char* const row = rows.prepare_append(size);
  Row& header = *new (row) Row{
      .key = {}, .first_field_offset = static_cast<std::uint32_t>(first_field_offset)};
  char* text = row + first_field_offset;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    text = copy_to_padded(text, fields[i]);
    store(row + sizeof(Row) + i * sizeof(std::uint32_t), static_cast<std::uint32_t>(text - row));
  }
  rows.commit_append(row + size);
  return header;
}

std::size_t BroadcastHashTable::get_row_size(const char* row, std::size_t field_count) {
  const PackedKey& key = std::bit_cast<const Row*>(row)->key;
  // The text of a long key ends with the row.
  if (key.is_long()) return static_cast<std::size_t>(key.text().data() - row) + key.text().size();
  return round_up(load<std::uint32_t>(row + offsetof(Row, first_field_offset) +
                                      field_count * sizeof(std::uint32_t)),
                  Row::alignment);
}

std::uint64_t BroadcastHashTable::get_segment_size(const RowExtent& extent) {
  if (extent.byte_count / Row::alignment > UINT32_MAX)
    throw Error("a cached table is limited to 32 GiB; `join --shuffle` has no such limit");
  // A low load factor lets most misses end at the first comparison, and is cheap for a small table.
  const std::size_t extra_capacity = std::min<std::size_t>(3 * extent.row_count, 16'384);
  return round_up(extent.byte_count, bucket_alignment) +
         HashIndex::get_required_bytes(extent.row_count + extra_capacity) + sizeof(Footer);
}

std::string_view BroadcastHashTable::get_buckets(std::string_view segment,
                                                 const RowExtent& extent) {
  segment.remove_suffix(sizeof(Footer));
  return segment.substr(round_up(extent.byte_count, bucket_alignment));
}

void BroadcastHashTable::build_index(std::span<char> segment, const RowExtent& extent,
                                     const std::function<void()>& poll) {
  char* const rows = segment.data();
  HashIndex index;
  index.adopt(rows, Row::alignment, get_buckets({rows, segment.size()}, extent));
  Footer footer{extent};
  boost::unordered_flat_map<std::uint32_t, std::uint32_t> last_row_by_first_row;
  const auto insert_row = [&](std::uint32_t row) {
    const PackedKey& key = index.key(row);
    const std::uint64_t hash = key.to_lookup_key().hash();
    if (const std::uint32_t first = index.find(key.to_lookup_key(), hash, key.text())) {
      std::uint32_t& last = last_row_by_first_row.try_emplace(first, first).first->second;
      std::bit_cast<Row*>(rows + last * Row::alignment)->next_distance = row - last;
      last = row;
    } else {
      index.insert(hash, row);
      ++footer.key_count;
    }
  };

  // Each row is inserted some rows after its bucket has been prefetched. Row 0 denotes none.
  std::array<std::uint32_t, 64> pending_rows{};
  std::uint64_t staged_count = 0;
  const auto stage_row = [&](std::uint32_t row) {
    const std::uint32_t due_row =
        std::exchange(pending_rows[staged_count++ % pending_rows.size()], row);
    if (due_row != 0) insert_row(due_row);
  };
  std::uint64_t offset = 0;
  for (std::uint64_t count = 1; count <= extent.row_count; ++count) {
    offset += get_row_size(rows + offset, extent.field_count);
    __builtin_prefetch(rows + std::min<std::uint64_t>(offset + 2_KiB, extent.byte_count));
    if (count % 65'536 == 0) poll();
    const auto row = static_cast<std::uint32_t>(offset / Row::alignment);
    if (index.key(row).text().empty()) continue;
    index.prefetch(index.key(row).to_lookup_key().hash());
    stage_row(row);
  }
  for (std::size_t i = 0; i < pending_rows.size(); ++i) stage_row(0);
  store(segment.last(sizeof footer).data(), footer);
}

BroadcastHashTable::BroadcastHashTable(std::string_view segment)
    : rows_(segment.data()), footer_(load<Footer>(rows_ + segment.size() - sizeof(Footer))) {
  index_.adopt(rows_, Row::alignment, get_buckets(segment, footer_.extent));
}

std::vector<Match> Lookup::find_many(std::span<const std::string_view> keys) const {
  static thread_local constinit HashIndex::Batch reusable_batch;
  HashIndex::Batch& batch = reusable_batch;
  const HashIndex& index = *index_;
  const bool trims_keys = trims_keys_;
  std::vector<Match> matches(keys.size());
  for (std::size_t begin = 0; begin < keys.size(); begin += HashIndex::batch_size) {
    const std::size_t count = std::min(keys.size() - begin, HashIndex::batch_size);
    for (std::size_t i = 0; i < count; ++i)
      index.stage(batch, i, trims_keys ? trim_whitespace(keys[begin + i]) : keys[begin + i]);
    index.find_batch<false>(batch, count, [&](std::size_t i) { return index.find(batch, i); });
    for (std::size_t i = 0; i < count; ++i) matches[begin + i] = get_match(batch.refs[i]);
  }
  return matches;
}

}  // namespace millrace
