// The internal steps from a command line to a committed job.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/api/command.hpp"
#include "millrace/mpi/communicator.hpp"

namespace millrace {

/// Parses the options and inputs in `words`. `name` stands for the command in messages.
Request parse_options(const Command& command, const std::string& name,
                      std::span<const std::string> words);

/// Converts the standard options in `arguments`. Throws UsageError if a value is malformed.
JobConfig make_job_config(const Arguments& arguments);

/// A digest of the command's name and of all arguments that can affect its result.
std::uint64_t compute_options_digest(std::string_view command_name, Arguments arguments);

/// Collective: run() without its effects on the process. MPI must be initialized. A failure is
/// returned on all ranks and not printed, unless a rank is unresponsive and all must be aborted.
JobResult execute(std::span<const Command> commands, const std::vector<std::string>& command_line);

}  // namespace millrace
