// Hadoop Streaming's exit statuses, in addition to 1 for a usage error or a failed job.
#pragma once

namespace apps::streaming {

/// A file of the distributed cache is unreadable.
inline constexpr int exit_cache_file_missing = 2;
/// The job was not started, because an input or the output path is invalid.
inline constexpr int exit_not_submitted = 5;

}  // namespace apps::streaming
