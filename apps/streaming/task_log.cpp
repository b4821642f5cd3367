#include "streaming/task_log.hpp"

#include <algorithm>
#include <cstdio>
#include <format>

#include "streaming/configuration.hpp"
#include "streaming/java.hpp"

namespace apps::streaming {
namespace {

constexpr std::size_t tail_lines = 20;
constexpr std::size_t tail_bytes = 4096;
constexpr std::size_t max_buffered_bytes = 65'536;
constexpr std::size_t max_counters = 10'000;

/// Returns the offset of the longest suffix of `lines` within `tail_lines` and `tail_bytes`.
std::size_t find_tail_offset(std::string_view lines) {
  const std::size_t earliest = lines.size() - std::min(lines.size(), tail_bytes);
  std::size_t begin = lines.size();
  for (std::size_t count = 0; count < tail_lines && begin > earliest; ++count)
    begin = lines.substr(0, begin - 1).rfind('\n') + 1;
  return std::max(begin, earliest);
}

void print_to_log(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace

void TaskLog::add_lines(std::string_view lines) {
  if (flushed_size_ == recent_lines_.size())
    flush_deadline_ = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  while (!lines.empty()) {
    const std::string_view line = lines.substr(0, lines.find('\n') + 1);
    lines.remove_prefix(line.size());
    if (line.starts_with(prefix_)) {
      if (handle_reporter_line(line.substr(prefix_.size()))) continue;
      recent_lines_ += "millrace: warning: cannot parse ";
    }
    recent_lines_ += line;
  }
}

bool TaskLog::handle_reporter_line(std::string_view directive) {
  const std::size_t colon = directive.find(':');
  const std::string_view kind = directive.substr(0, colon);
  const std::string_view text = java::trim(directive.substr(colon + 1));
  if (kind == "status") {
    status_ = text.substr(0, tail_bytes);
    return true;
  }
  if (kind != "counter" || std::ranges::count(text, ',') != 2) return false;
  const std::size_t first = text.find(',');
  const std::size_t second = text.rfind(',');
  const auto amount = java::parse_long(text.substr(second + 1));
  if (!amount) return false;
  counters_[{std::string(text.substr(0, first)),
             std::string(text.substr(first + 1, second - first - 1))}] +=
      static_cast<mr::Counter>(*amount);
  if (counters_.size() > max_counters)
    throw mr::Error(std::format("a task has more counters than the limit of {}", max_counters));
  return true;
}

void TaskLog::flush_if_due() {
  const std::size_t buffered_size = recent_lines_.size() - flushed_size_;
  if (buffered_size != 0 &&
      (buffered_size > max_buffered_bytes || std::chrono::steady_clock::now() > flush_deadline_))
    flush();
}

void TaskLog::flush() {
  print_to_log(std::string_view(recent_lines_).substr(flushed_size_));
  recent_lines_.erase(0, find_tail_offset(recent_lines_));
  flushed_size_ = recent_lines_.size();
}

std::string TaskLog::format_failure_details() {
  const std::size_t tail = find_tail_offset(recent_lines_);
  if (flushed_size_ < tail)
    print_to_log(std::string_view(recent_lines_).substr(flushed_size_, tail - flushed_size_));
  flushed_size_ = recent_lines_.size();
  std::string text = status_.empty() ? "" : "\n  last status: " + status_;
  if (recent_lines_.empty()) return text + "\n  its standard error is empty";
  text += "\n  the end of its standard error:";
  for (const std::string& line : split_words(recent_lines_.substr(tail), "\n"))
    text += "\n    " + line;
  return text;
}

}  // namespace apps::streaming
