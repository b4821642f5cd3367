#include "millrace/os/file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "millrace/os/signals.hpp"
#include "millrace/util/error.hpp"

namespace millrace {
namespace {

template <class Call>
std::size_t retry_transfer(std::string_view action, const std::string& path, Call call) {
  while (true) {
    const ssize_t count = call();
    if (count >= 0) return static_cast<std::size_t>(count);
    if (errno != EINTR) throw_errno(action, path);
  }
}

/// Whether errno, after a failed read or write, means that the call was interrupted or would block.
bool is_retryable_error() { return errno == EINTR || errno == EAGAIN; }

/// Retries once after ENOENT, which may come from an NFS client's negative look-up cache.
int open_existing(const std::string& path, int flags) {
  const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC);
  if (descriptor >= 0 || errno != ENOENT) return descriptor;
  revalidate_path(path);
  return ::open(path.c_str(), flags | O_CLOEXEC);
}

}  // namespace

File::File(int descriptor, std::string_view action, std::string path)
    : descriptor_(descriptor), path_(std::move(path)) {
  if (descriptor_ < 0) throw_errno(action, path_);
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

File File::open(const std::string& path) { return {open_existing(path, O_RDONLY), "open", path}; }

File File::open_stream(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_fifo(path, ignored)) return open(path);
  return {::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC), "open", path};
}

File File::open_for_writing(const std::string& path) {
  return {::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666), "create", path};
}

File File::open_for_update(const std::string& path) {
  return {open_existing(path, O_RDWR), "open", path};
}

File File::temporary(const std::string& directory) {
  const std::string name = "a temporary file in " + directory;
  const int unnamed_descriptor = ::open(directory.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  if (unnamed_descriptor >= 0) return {unnamed_descriptor, "create", name};
  // Network file systems lack O_TMPFILE.
  std::string path = directory + "/.millrace-XXXXXX";
  File file(mkostemp(path.data(), O_CLOEXEC), "create", name);
  unlink(path.c_str());
  return file;
}

File File::in_memory() {
  return {memfd_create("millrace", MFD_CLOEXEC), "create", "shared memory"};
}

File File::standard_input() { return {dup(STDIN_FILENO), "open", "standard input"}; }

File File::standard_output() { return {dup(STDOUT_FILENO), "open", "standard output"}; }

std::optional<File> File::reopen_direct() const {
  const int direct_descriptor = ::open(path_.c_str(), O_WRONLY | O_DIRECT | O_CLOEXEC);
  return direct_descriptor >= 0 ? std::optional(File(direct_descriptor, "open", path_))
                                : std::nullopt;
}

std::uint64_t File::size() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) throw_errno("examine", path_);
  return static_cast<std::uint64_t>(status.st_size);
}

void File::resize(std::uint64_t size) const {
  if (ftruncate(descriptor_, static_cast<off_t>(size)) != 0) throw_errno("resize", path_);
}

void File::read_at(std::uint64_t offset, std::span<char> destination) const {
  while (!destination.empty()) {
    const std::size_t count = retry_transfer("read", path_, [&] {
      return pread(descriptor_, destination.data(), destination.size(), static_cast<off_t>(offset));
    });
    if (count == 0)
      throw Error(path_ + " is shorter than expected: it may have been modified during the job");
    destination = destination.subspan(count);
    offset += count;
  }
}

void File::read_blocks(const std::function<void(std::string_view)>& consume) const {
  constexpr std::size_t block_size = 256_KiB;
  const AlignedBuffer block(block_size);
  for (ssize_t count = -1; count != 0;) {
    wait_until_ready(descriptor_, POLLIN);
    count = read(descriptor_, block.data(), block_size);
    if (count < 0 && !is_retryable_error()) throw_errno("read", path_);
    if (count > 0) consume({block.data(), static_cast<std::size_t>(count)});
  }
}

std::string File::read_all() const {
  std::string bytes;
  read_blocks([&](std::string_view block) { bytes += block; });
  return bytes;
}

void File::write_at(std::uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const std::size_t count = retry_transfer("write", path_, [&] {
      return pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    });
    bytes.remove_prefix(count);
    offset += count;
  }
}

void File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && !is_retryable_error()) throw_errno("write", path_);
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
    if (!bytes.empty()) wait_until_ready(descriptor_, POLLOUT);
  }
}

void File::start_write_back(std::uint64_t offset, std::uint64_t size) const {
  sync_file_range(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(size),
                  SYNC_FILE_RANGE_WRITE);
}

void File::release(std::uint64_t offset, std::uint64_t size) const {
  posix_fadvise(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(size),
                POSIX_FADV_DONTNEED);
}

void File::sync() const {
  // EINVAL: this file system does not support syncing a directory.
  if (fsync(descriptor_) != 0 && errno != EINVAL) throw_errno("write", path_);
}

void File::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) throw_errno("write", path_);
}

// Opening a directory fetches its attributes from the server (close-to-open consistency, nfs(5)).
// If the directory has changed, the client then discards the look-ups that it cached in it.
void revalidate_path(const std::string& path) {
  std::error_code ignored;
  std::filesystem::path directory;
  for (const auto& component : std::filesystem::absolute(path, ignored).parent_path()) {
    directory /= component;
    const int descriptor = ::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor >= 0) ::close(descriptor);
  }
}

std::optional<std::uint64_t> read_number_from_file(const std::string& path,
                                                   std::string_view label) {
  std::ifstream file(path);
  for (std::string word; word != label && file >> word;) {
  }
  std::uint64_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

}  // namespace millrace
