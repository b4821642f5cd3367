// The k-way merge of sorted runs, which yields their records grouped by key.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include <memory>
#include <string>
#include "millrace/shuffle/run.hpp"
#include "millrace/util/memory.hpp"

namespace millrace {

struct GroupObserver;

/// The measure by which hot keys are ranked. After combining, all keys have about the same size in
/// bytes, so for an integer sum or a row count the measure is the partial sum that starts each
/// record's values.
enum class Weight { bytes, sum, signed_sum, rows };

/// Converts an encoded key to text for the report.
using KeyFormatter = std::function<std::string(std::string_view bytes)>;

/// Merges runs with a loser tree and yields their records group by group. Records with equal keys
/// are in the order of their runs. The runs' storage is released as it is read. Of the records that
/// exceed a run's read buffer, only the current one is loaded; the others are compared in their
/// SpillBuffers.
class GroupReader {
 public:
  /// If `runs` exceeds the fan-in, some are merged first.
  GroupReader(ShuffleContext& shuffle_context, std::vector<Run> runs);
  GroupReader(GroupReader&& other) noexcept;
  ~GroupReader();

  /// Must be called before the first next_group().
  void watch(GroupObserver observer);

  /// Moves to the first record of the next group, skipping the remainder of the current group.
  /// Returns false at the end.
  bool next_group();

  /// The key of the group's first record, padded and valid until next_group().
  std::string_view key() const { return key_.view(); }

  /// Extends the current group to all records whose keys start with the first `size` bytes of
  /// key().
  void widen_group(std::size_t size) { group_prefix_size_ = size; }

  /// The values of the current record, padded and valid until the next move.
  std::string_view values() const { return values_; }

  /// Moves to the group's next record, if it has one.
  bool next_record();

  /// Sets whether the runs' storage is released as it is read. The default is true.
  void set_releasing(bool is_releasing);

  /// Returns the remainder of the runs, including the current record. Requires the reader to be at
  /// a group's first record or after the last group.
  std::vector<Run> get_unread_runs() const;

 private:
  /// A run's current record as one integer, whose order decides most comparisons:
  ///   | 13 bytes of the key, padded with zeros | its size, 14 if more (4 bits) | run (20 bits) |
  using Head = Uint128;

  Head advance_run(std::size_t run);
  bool precedes(Head a, Head b) const;
  Head build_tree(std::size_t node);
  void replay_tournament(std::size_t run, Head head);
  bool is_in_group() const;
  int compare_partial_keys(const RunReader& left, const RunReader& right) const;
  /// Whether the complete key of `reader` starts with `prefix`.
  bool has_key_prefix(const RunReader& reader, std::string_view prefix) const;
  /// `starts_group` is true if key_ has just been set from this record.
  void load_record(bool starts_group);
  void load_partial_record(bool starts_group);
  void record_group_weight();
  void report_progress();
  void finish_observer();

  ShuffleContext& shuffle_context_;
  std::vector<Run> runs_;
  std::vector<RunReader> readers_;
  std::vector<Head> losers_;
  /// For each run whose key is truncated in its Head: the next 15 bytes, and their count. Composite
  /// keys often differ only there.
  std::vector<Uint128> key_extensions_;
  Head winner_ = 0;
  std::string_view values_;

  Buffer key_;
  Head key_head_ = 0;
  std::size_t group_prefix_size_ = 0;
  bool is_group_open_ = false;
  bool is_releasing_ = true;

  std::unique_ptr<GroupObserver> observer_;
  Weight weight_ = Weight::bytes;
  /// The sizes of all records read, of those before this group, and of those reported to
  /// `observer_`.
  std::uint64_t read_bytes_ = 0;
  std::uint64_t group_start_bytes_ = 0;
  std::uint64_t reported_bytes_ = 0;
  /// Modulo 2^64.
  std::uint64_t group_sum_ = 0;

  /// The values of the current record, if that is partial.
  Buffer loaded_values_;
  /// Scratch for slices of the two keys of a comparison.
  mutable Buffer left_slice_;
  mutable Buffer right_slice_;
};

/// Merges some of `runs` if their number exceeds the fan-in of a GroupReader.
void merge_to_fan_in(ShuffleContext& shuffle_context, std::vector<Run>& runs);

/// Merges adjacent elements of `runs`, the smallest first, until at most `count` remain. No run of
/// another rank may be between two of them in RunOrder.
void merge_down(ShuffleContext& shuffle_context, RunWriter& writer, std::vector<Run>& runs,
                std::size_t count);

/// Calls merge_down() once `runs` exceeds a few times the fan-in, so that the number of runs does
/// not grow with the input.
void limit_run_count(ShuffleContext& shuffle_context, RunWriter& writer, std::vector<Run>& runs);

}  // namespace millrace
