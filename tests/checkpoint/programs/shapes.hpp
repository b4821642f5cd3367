// Jobs that together use every source, step and action that supports checkpoints.
#pragma once

#include <functional>
#include <vector>

#include "millrace/api/command.hpp"

namespace millrace::test {

/// Each mapper and reducer calls this for each item, so that a test can slow, count or fail them.
inline std::function<void()> on_item = [] {};

/// Each reads lines of words, and writes the columns `key` and `value`.
const std::vector<Command>& get_job_shapes();

}  // namespace millrace::test
