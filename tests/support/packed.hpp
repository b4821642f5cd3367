// Creates test input with external programs, such as compressors.
#pragma once

#include <string>
#include <string_view>

namespace millrace::test {

/// Returns the output of the shell `command`, such as `gzip`, for `input`. The test fails if it
/// does.
std::string pipe_through_command(const std::string& command, std::string_view input);

/// Collective: writes the output of `command` for `input` to `path`.
void write_command_output(const std::string& command, const std::string& path,
                          std::string_view input);

}  // namespace millrace::test
