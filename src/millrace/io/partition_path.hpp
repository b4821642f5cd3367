// Hive-style partitioning, in which a directory named `COLUMN=VALUE` gives its files a column.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace millrace {

struct PartitionValue {
  std::string column;
  /// Nullopt for `__HIVE_DEFAULT_PARTITION__`.
  std::optional<std::string> value;
};

/// Replaces each `%XX` by its byte. Any other `%` is literal.
std::string decode_percent_escapes(std::string_view text);

/// Returns the decoded values of the directories in `path`, a file's, from the outermost. If a
/// column occurs twice, the inner directory gives its value.
std::vector<PartitionValue> parse_partition_values(std::string_view path);

}  // namespace millrace
