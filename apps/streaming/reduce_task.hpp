// Executes reduce tasks: a reducer command, `aggregate` or the identity reducer.
#pragma once

#include "streaming/shuffle_format.hpp"
#include "streaming/task_runner.hpp"

namespace apps::streaming {

/// Reduces the current partition of `pairs`, and writes its part file to `out`.
void run_reduce_task(TaskRunner& runner, SortedPairs& pairs, mr::RowWriter& out);

}  // namespace apps::streaming
