#include "millrace/metrics/progress.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <utility>
#include "millrace/util/strings.hpp"

namespace millrace {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";
constexpr std::size_t bar_columns = 20;
/// A shorter job displays no progress line.
constexpr double display_delay_seconds = 0.5;

std::string format_amount(double count, Unit unit) {
  if (unit == Unit::bytes) return format_size(static_cast<std::uint64_t>(count));
  return std::format("{:.{}f} splits", count, count < 10 && count != std::floor(count) ? 2 : 0);
}

double get_completed_fraction(const ProgressCounters& counters) {
  return std::min(1.0, static_cast<double>(counters.done) / static_cast<double>(counters.total));
}

std::string format_status(const JobStatus& status, double rate) {
  const ProgressCounters& counters = status.counters;
  std::string text = status.stage > 1 ? std::format("stage {}, ", status.stage) : "";
  text += phase_names[get_index(status.phase)];
  if (counters.total == 0) return text;
  text += std::format(" {}% of {}", static_cast<int>(100 * get_completed_fraction(counters)),
                      format_amount(static_cast<double>(counters.total), status.unit));
  if (rate <= 0 || counters.done >= counters.total) return text;
  const double remaining_seconds =
      std::ceil(static_cast<double>(counters.total - counters.done) / rate);
  return std::format("{}, {}/s, {} left", text, format_amount(rate, status.unit),
                     remaining_seconds < 60 ? std::format("{} s", remaining_seconds)
                                            : format_duration(remaining_seconds));
}

std::string format_clock_time(double seconds) {
  const auto total_seconds = static_cast<std::uint64_t>(seconds);
  if (total_seconds < 3600) return std::format("{}:{:02}", total_seconds / 60, total_seconds % 60);
  return std::format("{}:{:02}:{:02}", total_seconds / 3600, total_seconds / 60 % 60,
                     total_seconds % 60);
}

}  // namespace

std::string Progress::update(const JobStatus& status, std::optional<std::size_t> columns) {
  const std::string description = format_status(status, measure_rate(status));
  const std::string time = format_clock_time(status.seconds);
  if (!columns) {
    if (status.seconds < last_log_seconds_ + std::clamp(last_log_seconds_ / 2, 5.0, 300.0))
      return "";
    last_log_seconds_ = status.seconds;
    return std::format("millrace: [{}] {}\n", time, description);
  }
  if (status.seconds < display_delay_seconds) return "";
  std::string line = std::format("{} {}", time, description);
  if (status.counters.total != 0 && line.size() + bar_columns + 3 < *columns) {
    const std::string filled(
        static_cast<std::size_t>(get_completed_fraction(status.counters) * bar_columns), '#');
    line = std::format("{} [{:-<{}}] {}", time, filled, bar_columns, description);
  }
  is_on_screen_ = true;
  // Truncates the line, because a wrapped line cannot be erased. The final carriage return makes
  // other output start in the first column.
  return std::format("{}{}\r", erase_line, line.substr(0, *columns - 1));
}

std::string Progress::erase() {
  return std::string(std::exchange(is_on_screen_, false) ? erase_line : "");
}

double Progress::measure_rate(const JobStatus& status) {
  const RateSample now{status.seconds, status.counters.done - status.counters.restored};
  if (std::exchange(work_id_, status.counters.phase_id) != status.counters.phase_id)
    older_sample_ = newer_sample_ = {status.work_start_seconds, 0};
  if (now.seconds - newer_sample_.seconds >
      std::max(5.0, (now.seconds - status.work_start_seconds) / 4))
    older_sample_ = std::exchange(newer_sample_, now);
  if (now.done <= older_sample_.done || now.seconds <= older_sample_.seconds) return 0;
  return static_cast<double>(now.done - older_sample_.done) / (now.seconds - older_sample_.seconds);
}

}  // namespace millrace
