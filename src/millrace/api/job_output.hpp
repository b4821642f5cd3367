// Ends a job: builds its report, and commits or discards its outputs.
#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace millrace {

class Context;

/// Collective: closes and commits the outputs, and prints the summary.
void commit_job(Context& context, const std::vector<std::string>& command_line,
                std::chrono::steady_clock::time_point start_time);

/// Deletes the staged output of all ranks, unless it is part of a checkpoint.
void discard_outputs(Context& context);

}  // namespace millrace
