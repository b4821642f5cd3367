// The completed and the partially completed tasks of one phase.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "millrace/mpi/schedule.hpp"

namespace millrace {

struct TaskProgress {
  struct Cursor {
    std::uint64_t task = 0;
    std::uint64_t offset = 0;
  };

  std::vector<TaskRange> completed_ranges{};
  std::vector<Cursor> partial_tasks{};

  void add(const TaskProgress& other);
  /// Sorts both lists, merges adjacent ranges, and keeps the largest offset of each incomplete
  /// task.
  void normalize();

  /// These two require normalize().
  bool is_done(std::uint64_t task) const;
  /// 0 if the task has no cursor.
  std::uint64_t get_resume_offset(std::uint64_t task) const;
};

/// Such as `1 task` or `12 tasks`.
std::string format_task_count(std::uint64_t count);

}  // namespace millrace
