#include "millrace/util/digest.hpp"

#include <xxhash.h>

#include <array>
#include <filesystem>

#include "millrace/util/bytes.hpp"

namespace millrace {

std::uint64_t digest(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::uint64_t compute_file_fingerprint(std::string_view path, const struct stat& status) {
  const std::array<std::int64_t, 5> metadata{status.st_size, status.st_mtim.tv_sec,
                                             status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
                                             status.st_ctim.tv_nsec};
  return digest(path, digest(as_bytes_view(metadata)));
}

std::optional<std::uint64_t> compute_file_fingerprint(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  if (S_ISREG(status.st_mode)) return compute_file_fingerprint(path, status);
  if (!S_ISDIR(status.st_mode)) return std::nullopt;
  std::uint64_t sum = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(path)) {
    if (stat(entry.path().c_str(), &status) == 0 && S_ISREG(status.st_mode))
      sum += compute_file_fingerprint(entry.path().native(), status);
  }
  return sum;
}

}  // namespace millrace
