// The parsed and validated contents of a `_report.json` file.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <millrace/metrics/phase.hpp>
#include <optional>
#include <string>
#include <vector>

namespace apps::report {

using millrace::Phase;
using millrace::phase_count;

/// One non-negative value for each rank.
struct RankValues {
  double sum() const;
  double mean() const { return sum() / static_cast<double>(values.size()); }
  double median() const;
  double min() const;
  double max() const { return values[get_max_rank()]; }
  std::size_t get_max_rank() const;

  std::vector<double> values;
};

struct PhaseSeconds {
  const RankValues& operator[](Phase phase) const { return by_phase[get_index(phase)]; }

  std::array<RankValues, phase_count> by_phase;
};

struct Key {
  /// Absent if the key's value is redacted.
  std::optional<std::string> text;
  double weight = 0;
  double bytes = 0;
  std::size_t rank = 0;
};

struct Keys {
  std::size_t stage = 0;
  /// `bytes`, `sum` or `rows`.
  std::string weight_unit;
  double count = 0;
  double total_weight = 0;
  std::vector<Key> heaviest;
};

struct SlowestSplit {
  std::string file;
  double bytes = 0;
  bool is_whole_file = false;
  double seconds = 0;
  std::size_t rank = 0;
};

/// One stage, or the sum of stages `first` to `last` of a loop.
struct Stage {
  /// Such as `Stage 2` or `Stages 3–18`.
  std::string get_name() const;
  /// The duration on the slowest rank, in seconds.
  double get_duration() const;

  std::size_t first = 1;
  std::size_t last = 1;
  double start_seconds = 0;
  PhaseSeconds seconds;
  RankValues input_bytes;
  RankValues mapped_bytes;
  RankValues reduced_bytes;
  RankValues spilled_bytes;
  RankValues peak_bytes;
  std::optional<Keys> keys;
  std::optional<SlowestSplit> slowest_split;
};

/// An interval of a rank's timeline. It starts at the end of the previous interval.
struct Span {
  Phase phase = Phase::plan;
  double end_seconds = 0;
};

struct Counter {
  std::string group;
  std::string name;
  std::uint64_t count = 0;
};

struct JobMetrics {
  /// Returns 0 if the counter does not exist.
  double get_counter(std::string_view group, std::string_view name) const;

  std::vector<std::string> command;
  std::size_t rank_count = 0;
  double seconds = 0;
  std::vector<std::string> notes;
  std::vector<Counter> counters;

  /// Values for the entire job.
  RankValues budget_bytes;
  RankValues peak_bytes;
  RankValues lines;
  RankValues shuffled_bytes;
  RankValues spilled_bytes;
  PhaseSeconds phase_seconds;

  /// Empty in a report of release 0.1.0, which records only the shuffle time.
  std::vector<Stage> stages;
  std::vector<std::string> hosts;
  std::vector<std::vector<Span>> timelines;
};

/// Throws an Error that names the file if it is not a report. Secrets are redacted. So are the keys
/// in a report of release 0.2.0, which always has them, unless `includes_legacy_keys` is set.
JobMetrics read_metrics(const std::string& path, bool includes_legacy_keys);

}  // namespace apps::report
