// Detects an input file that differs from the one whose splits were planned.
#include <algorithm>
#include <array>
#include <chrono>
#include <format>
#include <span>
#include <string_view>
#include <thread>

#include "millrace/io/input_file.hpp"
#include "millrace/os/file.hpp"
#include "millrace/util/bytes.hpp"
#include "millrace/util/digest.hpp"
#include "millrace/util/error.hpp"

namespace millrace {
namespace {

/// Digests both ends of the first `size` bytes of `file`. The result is never 0.
std::uint32_t compute_sample_digest(const File& file, std::uint64_t size) {
  std::array<char, 4_KiB> buffer{};
  const auto block = std::span(buffer).first(std::min<std::uint64_t>(size, buffer.size()));
  const auto digest_block = [&](std::uint64_t offset, std::uint64_t seed) {
    file.read_at(offset, block);
    return digest({block.data(), block.size()}, seed);
  };
  std::uint64_t result = digest_block(0, 0);
  if (size > block.size()) result = digest_block(size - block.size(), result);
  return static_cast<std::uint32_t>(result) | 1U;
}

/// Returns how `file` differs from `planned`; empty if it is unchanged or was only appended to.
std::string_view describe_change(const File& file, const FileVersion& planned,
                                 std::optional<std::uint64_t> planned_size) {
  const struct stat status = get_file_status(file);
  const FileVersion current = make_file_version(status);
  std::uint64_t compared_size = static_cast<std::uint64_t>(status.st_size);
  if (current.attribute_digest != planned.attribute_digest) {
    if (!planned_size || compared_size <= *planned_size)
      return "its size or modification time differs";
    if (current.inode != planned.inode) return "its size and inode differ";
    if (!planned.has_sample())
      return "it is longer, and an append cannot be distinguished from a rewrite";
    compared_size = *planned_size;
  }
  if (planned.has_sample() && compute_sample_digest(file, compared_size) != planned.sample_digest)
    return "its content differs";
  return {};
}

}  // namespace

struct stat get_file_status(const File& file) {
  struct stat status{};
  if (fstat(file.descriptor(), &status) != 0) throw_errno("stat", file.path());
  return status;
}

FileVersion make_file_version(const struct stat& status) {
  const std::array<std::int64_t, 3> attributes{status.st_size, status.st_mtim.tv_sec,
                                               status.st_mtim.tv_nsec};
  return {.attribute_digest = digest(as_bytes_view(attributes)),
          .inode = static_cast<std::uint32_t>(status.st_ino)};
}

FileVersion read_file_version(const File& file, const struct stat& status) {
  FileVersion version = make_file_version(status);
  version.sample_digest = compute_sample_digest(file, static_cast<std::uint64_t>(status.st_size));
  return version;
}

void verify_file_version(const File& file, const FileVersion& planned,
                         std::optional<std::uint64_t> planned_size) {
  if (describe_change(file, planned, planned_size).empty()) return;
  // An append updates the modification time before the size, so one in progress must finish first.
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  const std::string_view change = describe_change(file, planned, planned_size);
  if (change.empty()) return;
  throw Error(std::format("input {} was changed during the job, or differs between ranks: {}",
                          file.path(), change));
}

}  // namespace millrace
