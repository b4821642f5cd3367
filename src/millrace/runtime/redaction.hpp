// Removes secrets from the text that a job records about itself. All functions are idempotent.
// The public ones, redact_command_line() and redact_notes(), are declared in job_config.hpp.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "millrace/runtime/job_config.hpp"

namespace millrace {

inline constexpr std::string_view redacted_text = "[redacted]";

/// Redacts the value of each NAME=VALUE whose name suggests a secret. If a value contains such an
/// assignment, as in `child.env=A=1,TOKEN=x`, it is redacted from there to its end. The password in
/// a URL is also redacted.
std::vector<std::string> redact_parameters(std::vector<std::string> assignments);

}  // namespace millrace
