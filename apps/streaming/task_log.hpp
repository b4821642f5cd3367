// Processes the standard error of a mapper, combiner or reducer.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "streaming/millrace_api.hpp"

namespace apps::streaming {

/// Applies `reporter:` lines, and forwards the other lines to this process's standard error.
/// Forwarding is delayed, so that the last lines of a failed command appear only in the failure
/// message.
class TaskLog {
 public:
  /// Borrows `counters`.
  TaskLog(std::string reporter_prefix, mr::Counters& counters)
      : prefix_(std::move(reporter_prefix)), counters_(counters) {}

  /// Each line ends with an LF.
  void add_lines(std::string_view lines);

  void flush_if_due();
  void flush();

  /// Returns the last status and the last lines. Earlier buffered lines are flushed.
  std::string format_failure_details();

 private:
  bool handle_reporter_line(std::string_view directive);

  std::string prefix_;
  mr::Counters& counters_;
  std::string status_;
  /// The most recent lines. The first `flushed_size_` bytes have already been forwarded.
  std::string recent_lines_;
  std::size_t flushed_size_ = 0;
  std::chrono::steady_clock::time_point flush_deadline_;
};

}  // namespace apps::streaming
