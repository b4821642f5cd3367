// The command line of `millrace streaming`, in Hadoop's syntax.
#pragma once

#include <span>
#include <string>
#include <variant>

#include "streaming/millrace_api.hpp"

namespace apps::streaming {

/// Returns the parsed arguments, or the help text if it is requested. Each flag is stored under its
/// single-dash name. `-output` is also stored as the job's `--output`.
std::variant<mr::Arguments, std::string> parse_flags(std::span<const std::string> words);

/// Returns the first value of `flag`; Hadoop ignores repeated occurrences.
std::optional<std::string> get_first_value(const mr::Arguments& arguments, std::string_view flag);

/// Converts a path or a `file:` URI to a local path. Throws an Error with `exit_status` for any
/// other URI.
std::string resolve_uri(const std::string& uri, int exit_status = 1);

}  // namespace apps::streaming
