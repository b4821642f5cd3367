// Checksums and file fingerprints that are stable across machines and runs.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace millrace {

/// Returns the XXH3 hash of `bytes`. Pass an earlier digest as `seed` to chain the two.
std::uint64_t digest(std::string_view bytes, std::uint64_t seed = 0);

/// Returns a digest of a file's path, size, mtime and ctime, which changes if the file is modified.
std::uint64_t compute_file_fingerprint(std::string_view path, const struct stat& status);

/// Returns the fingerprint of a file or, recursively, of a directory; nullopt for a pipe or a path
/// that does not exist.
std::optional<std::uint64_t> compute_file_fingerprint(const std::string& path);

}  // namespace millrace
