// Per-stage metrics of one rank, in bounded memory.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "millrace/metrics/phase.hpp"
#include "millrace/shuffle/hot_key_tracker.hpp"

namespace millrace {

/// The keys that a rank reduced in one stage.
struct KeyMetrics {
  /// Adds the keys of `other`, which belongs to the same stage.
  void add(const KeyMetrics& other);

  /// 0 if there was no shuffle.
  std::uint64_t stage = 0;
  Weight weight = Weight::bytes;
  std::uint64_t count = 0;
  std::uint64_t total_weight = 0;
  std::vector<HotKey> heaviest;
};

struct SplitMetrics {
  double seconds = 0;
  std::string file;
  std::uint64_t bytes = 0;
  bool is_whole_file = false;
};

/// One rank's metrics for the stages `first` to `last`, inclusive and numbered from 1.
struct StageMetrics {
  std::uint64_t first = 1;
  std::uint64_t last = 1;
  double start_seconds = 0;
  SecondsByPhase seconds{};
  std::uint64_t input_bytes = 0;
  /// The sizes of its runs before and after the shuffle.
  std::uint64_t mapped_bytes = 0;
  std::uint64_t reduced_bytes = 0;
  std::uint64_t spilled_bytes = 0;
  std::uint64_t peak_bytes = 0;
  /// The keys of the first of these stages that has a shuffle.
  KeyMetrics keys{};
  SplitMetrics slowest_split{};

  /// Adds the metrics of the immediately following stages.
  void merge_from(StageMetrics&& later);
};

/// A rank's metrics by stage. To bound the entry count for an iterative job, adjacent entries are
/// merged, identically on all ranks. The first two stages and the last are never merged.
class StageLog {
 public:
  /// `max_entries` is even, and at least 6.
  explicit StageLog(std::size_t max_entries) : max_entries_(max_entries) {}

  StageMetrics& current() { return entries_.back(); }
  void begin_next(double start_seconds);

  const std::vector<StageMetrics>& entries() const { return entries_; }

 private:
  std::size_t max_entries_;
  std::uint64_t stages_per_entry_ = 1;
  std::vector<StageMetrics> entries_{1};
};

}  // namespace millrace
