// The report of a completed job: `_report.json` and the summary on standard error.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "millrace/formats/output_metadata.hpp"
#include "millrace/io/output_directory.hpp"
#include "millrace/metrics/monitor.hpp"
#include "millrace/util/counters.hpp"

namespace millrace {

class Context;

struct RankMetrics {
  std::string host;
  std::uint64_t budget_bytes = 0;
  /// The input lines that it mapped.
  std::uint64_t lines = 0;
  RankHistory history;
};

/// The metrics are complete on rank 0 only.
struct Report {
  std::vector<std::string> command;
  int rank_count = 0;
  Counters counters;
  std::vector<RankMetrics> by_rank;
  double seconds = 0;
  std::vector<std::string> notes;
  OutputMetadata table;
  /// Whether json() includes the values of the hot keys, which the output itself may not contain.
  bool includes_keys = false;

  /// The contents of `_report.json`.
  std::string json() const;
  /// A few lines for standard error.
  std::string summary() const;
};

/// Collective: gathers the counters, notes and metrics on rank 0, with secrets redacted. The fields
/// that describe the output are left empty.
Report gather_report(Context& context, const std::vector<std::string>& command_line,
                     std::chrono::steady_clock::time_point start_time);

}  // namespace millrace
