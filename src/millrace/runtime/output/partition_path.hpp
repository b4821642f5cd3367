// The names of Hive-style partition directories.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace millrace {

/// Returns `COLUMN=VALUE`, which is always one path component. Throws if it is too long for that.
std::string format_partition_name(std::string_view column, std::optional<std::string_view> value);

}  // namespace millrace
