#include "millrace/table/join_skew.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "millrace/mpi/array_reduction.hpp"
#include "millrace/shuffle/shuffle_context.hpp"

namespace millrace::table {
namespace {

using RowKind = ShuffledRow::Kind;

/// The end of a join key within a sort key. It is also the complete null key.
constexpr std::string_view join_key_terminator{"\0\0", 2};

/// A join key within whose rows there are splitters.
struct BoundaryKey {
  Splitter get_start(RowKind kind) const { return {bytes + static_cast<char>(kind), {}}; }
  Splitter get_end() const { return {bytes + '\xFF', {}}; }

  std::string bytes;
  /// The splitters are those from `first_rank` up to `last_rank`, which is exclusive for splitters
  /// and inclusive for ranks.
  std::size_t first_rank = 0;
  std::size_t last_rank = 0;
  /// This rank's rows.
  std::vector<Run> table_slices{};
  std::vector<Run> input_slices{};
  DividedKey totals{};
};

std::vector<BoundaryKey> find_boundary_keys(std::span<const Splitter> splitters) {
  std::vector<BoundaryKey> keys;
  for (std::size_t i = 0; i < splitters.size(); ++i) {
    const std::string_view sort_key = splitters[i].key;
    const std::size_t end = sort_key.find(join_key_terminator);
    // The splitter of a very long key is truncated, so it precedes all rows of that key.
    if (end == std::string_view::npos || end + join_key_terminator.size() == sort_key.size())
      continue;
    const std::string_view bytes = sort_key.substr(0, sort_key.size() - 1);
    if (keys.empty() || keys.back().bytes != bytes) keys.push_back({std::string(bytes), i});
    keys.back().last_rank = i + 1;
  }
  return keys;
}

void locate_boundary_rows(std::span<const Run> runs, std::span<BoundaryKey> keys) {
  std::vector<Splitter> bounds;
  for (const BoundaryKey& key : keys) {
    bounds.append_range(std::array{key.get_start(RowKind::table_row),
                                   key.get_start(RowKind::input_row), key.get_end()});
  }
  for (const Run& run : runs) {
    const std::vector<std::uint64_t> offsets = partition_run(run, bounds);
    const auto add_slice = [&](std::size_t bound, std::vector<Run>& slices) {
      if (offsets[bound] != offsets[bound + 1])
        slices.push_back({run.order, run.spill_buffer, offsets[bound], offsets[bound + 1], {}});
    };
    for (std::size_t i = 0; i < keys.size(); ++i) {
      add_slice(3 * i, keys[i].table_slices);
      add_slice(3 * i + 1, keys[i].input_slices);
    }
  }
}

/// Calls `visit(const RunReader&)` for each record of `slice`.
void for_each_slice_record(ShuffleContext& shuffle_context, const Run& slice, auto visit) {
  RunReader reader;
  reader.seek(slice, slice.begin);
  while (reader.next()) {
    visit(std::as_const(reader));
    shuffle_context.poll();
  }
}

std::uint64_t count_slice_rows(ShuffleContext& shuffle_context, std::span<const Run> slices) {
  std::uint64_t row_count = 0;
  Arena unused_scratch;
  for (const Run& slice : slices) {
    for_each_slice_record(shuffle_context, slice, [&](const RunReader& record) {
      for (Decoder rows(record.values(), unused_scratch); !rows.done(); ++row_count)
        rows.read<EncodingMode::unordered, ShuffledRow>();
    });
  }
  return row_count;
}

/// Collective: sets the `totals` of `keys`.
void count_boundary_rows(Communicator& communicator, ShuffleContext& shuffle_context,
                         std::span<BoundaryKey> keys) {
  std::vector<std::uint64_t> counts;
  for (const BoundaryKey& key : keys) {
    counts.push_back(count_slice_rows(shuffle_context, key.table_slices));
    counts.push_back(count_slice_rows(shuffle_context, key.input_slices));
  }
  all_reduce_array(communicator, counts, ArrayReduction::sum);
  for (std::size_t i = 0; i < keys.size(); ++i) keys[i].totals = {counts[2 * i], counts[2 * i + 1]};
}

/// Builds the runs that each rank receives in addition to its key range.
class KeyDivider {
 public:
  KeyDivider(const Communicator& communicator, ShuffleContext& shuffle_context)
      : local_rank_(static_cast<std::size_t>(communicator.rank())),
        shuffle_context_(shuffle_context),
        writer_(shuffle_context),
        runs_by_rank_(static_cast<std::size_t>(communicator.size())) {}

  void divide_key(BoundaryKey& key, bool combines_rows, std::span<Splitter> splitters) {
    DividedKey& totals = key.totals;
    if (combines_rows && key.bytes != join_key_terminator && totals.table_row_count != 0 &&
        totals.input_row_count != 0) {
      const Splitter input_start = key.get_start(RowKind::input_row);
      const bool copies_input = is_in_table_order(totals.table_row_count, totals.input_row_count);
      for (std::size_t i = key.first_rank; i < key.last_rank; ++i) {
        if (copies_input == (splitters[i] >= input_start)) {
          // The side that is copied is not divided.
          splitters[i] = copies_input ? key.get_end() : key.get_start(RowKind::divided_key);
        } else if (copies_input) {
          copy_slices(key.input_slices, i);
          totals.has_input_copies |= i == local_rank_;
        } else {
          copy_slices(key.table_slices, i + 1);
        }
      }
    }
    if (local_rank_ < key.first_rank || local_rank_ > key.last_rank) return;
    writer_.add(key.get_start(RowKind::divided_key).key, [&](Buffer& values) {
      encode<EncodingMode::unordered>(values, ShuffledRow{RowKind::divided_key, serialize(totals)});
    });
    runs_by_rank_[local_rank_].push_back(writer_.finish({}));
  }

  std::vector<std::vector<Run>> take_runs() && { return std::move(runs_by_rank_); }

 private:
  /// The shuffle releases the bytes that it sends, so each rank needs a separate copy.
  void copy_slices(std::span<const Run> slices, std::size_t rank) {
    for (const Run& slice : slices) {
      for_each_slice_record(shuffle_context_, slice, [&](const RunReader& record) {
        writer_.add_unbuffered(record.key(), record.values());
      });
      runs_by_rank_[rank].push_back(writer_.finish(slice.order));
    }
  }

  std::size_t local_rank_;
  ShuffleContext& shuffle_context_;
  RunWriter writer_;
  std::vector<std::vector<Run>> runs_by_rank_;
};

}  // namespace

std::vector<std::vector<Run>> divide_join_keys(Communicator& communicator,
                                               ShuffleContext& shuffle_context, bool combines_rows,
                                               std::span<const Run> runs,
                                               std::span<Splitter> splitters) {
  std::vector<BoundaryKey> keys = find_boundary_keys(splitters);
  locate_boundary_rows(runs, keys);
  count_boundary_rows(communicator, shuffle_context, keys);
  KeyDivider divider(communicator, shuffle_context);
  for (BoundaryKey& key : keys) divider.divide_key(key, combines_rows, splitters);
  return std::move(divider).take_runs();
}

}  // namespace millrace::table
