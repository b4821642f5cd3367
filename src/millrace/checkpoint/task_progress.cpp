#include "millrace/checkpoint/task_progress.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace millrace {

void TaskProgress::add(const TaskProgress& other) {
  completed_ranges.insert(completed_ranges.end(), other.completed_ranges.begin(),
                          other.completed_ranges.end());
  partial_tasks.insert(partial_tasks.end(), other.partial_tasks.begin(), other.partial_tasks.end());
}

void TaskProgress::normalize() {
  std::ranges::sort(completed_ranges, {}, &TaskRange::begin);
  for (const TaskRange& range : std::exchange(completed_ranges, {})) {
    if (completed_ranges.empty() || completed_ranges.back().end < range.begin)
      completed_ranges.push_back(range);
    completed_ranges.back().end = std::max(completed_ranges.back().end, range.end);
  }
  std::map<std::uint64_t, std::uint64_t> max_offsets;
  for (const auto& [task, offset] : std::exchange(partial_tasks, {}))
    if (!is_done(task)) max_offsets[task] = std::max(max_offsets[task], offset);
  for (const auto& [task, offset] : max_offsets) partial_tasks.push_back({task, offset});
}

bool TaskProgress::is_done(std::uint64_t task) const {
  const auto range = std::ranges::upper_bound(completed_ranges, task, {}, &TaskRange::end);
  return range != completed_ranges.end() && range->begin <= task;
}

std::uint64_t TaskProgress::get_resume_offset(std::uint64_t task) const {
  const auto cursor = std::ranges::lower_bound(partial_tasks, task, {}, &Cursor::task);
  return cursor != partial_tasks.end() && cursor->task == task ? cursor->offset : 0;
}

std::string format_task_count(std::uint64_t count) {
  return std::to_string(count) + (count == 1 ? " task" : " tasks");
}

}  // namespace millrace
