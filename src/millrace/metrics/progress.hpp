// Formatting of a job's progress. No function here reads a clock or prints.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "millrace/metrics/phase.hpp"
#include "millrace/mpi/progress_tree.hpp"

namespace millrace {

/// The unit in which progress is counted.
enum class Unit { bytes, splits };

/// The progress of the entire job. Times are relative to its start.
struct JobStatus {
  double seconds = 0;
  std::uint64_t stage = 1;
  Phase phase = Phase::plan;
  Unit unit = Unit::bytes;
  double work_start_seconds = 0;
  /// `counters.total` is 0 if the total is unknown.
  ProgressCounters counters{};
};

/// Formats a progress line that is updated in place on a terminal, and periodic log lines
/// otherwise.
class Progress {
 public:
  /// Returns the text to print, which may be empty. `columns` is the terminal width, or nullopt if
  /// there is no terminal.
  std::string update(const JobStatus& status, std::optional<std::size_t> columns);

  /// Returns the escape sequence that erases the progress line, or nothing if none is displayed.
  std::string erase();

 private:
  struct RateSample {
    double seconds = 0;
    std::uint64_t done = 0;
  };

  double measure_rate(const JobStatus& status);

  std::uint64_t work_id_ = 0;
  /// The rate is measured since `older_sample_`, which `newer_sample_` periodically replaces.
  RateSample older_sample_;
  RateSample newer_sample_;
  double last_log_seconds_ = 0;
  bool is_on_screen_ = false;
};

}  // namespace millrace
