// A model of the Linux NFS client with default mount options, for LD_PRELOAD. Each process is a
// separate client of the directory $NFS_MOUNT, and the real file system is the server.
//
// - Writes stay in a page cache until fsync or close, or until this client reads the file. Entire
//   pages are written back, including the bytes that this client did not write.
// - A failed look-up is cached until the client open()s or modifies the parent directory. The cache
//   starts with the path $NFS_NEGATIVE_ENTRY, as if an earlier process had looked that up.
// - renameat2 supports no flags.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <thread>

// The C library's implementation of an interposed function.
#define REAL(function) reinterpret_cast<decltype(&::function)>(dlsym(RTLD_NEXT, #function))

namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::size_t page_size = 4096;

struct CachedFile {
  /// A page is shorter than page_size if the file, as this client knows it, ends within it.
  std::map<std::size_t, std::string> dirty_pages;
  /// For reading from the server and for write-back.
  int server_descriptor = -1;
  bool has_extended_write = false;
};

struct Client {
  Client() {
    if (const char* const path = std::getenv("NFS_NEGATIVE_ENTRY")) negative_entries.emplace(path);
  }

  std::recursive_mutex mutex;
  std::set<fs::path> negative_entries;
  std::map<int, ino_t> inodes_by_descriptor;
  std::map<ino_t, CachedFile> dirty_files;
};

/// Never destroyed, since other libraries perform I/O during exit.
Client& get_client() {
  static auto* const client = new Client;
  return *client;
}

/// Returns an empty path if `name` is outside the mount.
fs::path resolve_in_mount(const char* name) {
  const char* const mount = std::getenv("NFS_MOUNT");
  if (mount == nullptr || *name == '\0') return {};
  fs::path path = fs::absolute(name).lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
  return (path.native() + '/').starts_with(std::string(mount) + '/') ? path : fs::path();
}

void revalidate_directory(const fs::path& directory) {
  std::erase_if(get_client().negative_entries,
                [&](const fs::path& entry) { return entry.parent_path() == directory; });
}

enum class Intent : char { examine, open, create };

/// Calls `operation`, which returns a negative number on failure, unless the look-up cache hides
/// `name`.
int look_up(const char* name, Intent intent, auto operation) {
  fs::path path = resolve_in_mount(name);
  if (path.empty()) return operation();
  Client& client = get_client();
  const std::scoped_lock lock(client.mutex);
  for (fs::path prefix = intent == Intent::create ? path.parent_path() : path;
       prefix.has_relative_path(); prefix = prefix.parent_path()) {
    if (!client.negative_entries.contains(prefix)) continue;
    errno = ENOENT;
    return -1;
  }
  const int result = operation();
  const int error = errno;
  if (result < 0 && error == ENOENT) {
    while (access(path.parent_path().c_str(), F_OK) != 0) path = path.parent_path();
    client.negative_entries.insert(path);
  } else if (intent != Intent::examine) {
    revalidate_directory(intent == Intent::create ? path.parent_path() : path);
  }
  errno = error;
  return result;
}

/// Returns false if `descriptor` is outside the mount.
bool write_to_cache(int descriptor, std::string_view bytes, std::size_t offset) {
  Client& client = get_client();
  const std::scoped_lock lock(client.mutex);
  const auto inode = client.inodes_by_descriptor.find(descriptor);
  if (inode == client.inodes_by_descriptor.end()) return false;
  CachedFile& file = client.dirty_files[inode->second];
  if (file.server_descriptor < 0) {
    const std::string path = "/proc/self/fd/" + std::to_string(descriptor);
    file.server_descriptor = REAL(open)(path.c_str(), O_RDWR | O_CLOEXEC);
  }
  while (!bytes.empty()) {
    const std::size_t begin = offset % page_size;
    const std::size_t size = std::min(bytes.size(), page_size - begin);
    const auto [entry, is_new] = file.dirty_pages.try_emplace(offset - begin, page_size, '\0');
    std::string& page = entry->second;
    if (is_new) {
      const ssize_t count = REAL(pread)(file.server_descriptor, page.data(), page_size,
                                        static_cast<off_t>(entry->first));
      page.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
      file.has_extended_write |= begin != 0;
    }
    page.resize(std::max(page.size(), begin + size));
    page.replace(begin, size, bytes.substr(0, size));
    bytes.remove_prefix(size);
    offset += size;
  }
  return true;
}

void write_back(int descriptor) {
  Client& client = get_client();
  const std::scoped_lock lock(client.mutex);
  const auto inode = client.inodes_by_descriptor.find(descriptor);
  if (inode == client.inodes_by_descriptor.end()) return;
  const auto node = client.dirty_files.extract(inode->second);
  if (!node) return;
  const CachedFile& file = node.mapped();
  // The latency makes concurrent clients overlap, in the order that loses data.
  std::this_thread::sleep_for(file.has_extended_write ? 150ms : 50ms);
  for (const auto& [offset, page] : file.dirty_pages)
    if (REAL(pwrite)(file.server_descriptor, page.data(), page.size(), static_cast<off_t>(offset)) <
        0)
      std::abort();
  REAL(close)(file.server_descriptor);
}

}  // namespace

// Declares `model_NAME` with the symbol NAME, and begins its definition.
#define INTERPOSE(Result, name, ...)                      \
  extern "C" Result model_##name(__VA_ARGS__) asm(#name); \
  Result model_##name(__VA_ARGS__)

// The same for a function that also has the symbol NAME64.
#define INTERPOSE_64(Result, name, ...)                                                  \
  extern "C" [[gnu::alias(#name)]] Result model_##name##64(__VA_ARGS__) asm(#name "64"); \
  INTERPOSE(Result, name, __VA_ARGS__)

INTERPOSE_64(int, stat, const char* path, struct stat* status) {
  return look_up(path, Intent::examine, [&] { return REAL(stat)(path, status); });
}

INTERPOSE_64(int, lstat, const char* path, struct stat* status) {
  return look_up(path, Intent::examine, [&] { return REAL(lstat)(path, status); });
}

// A libstdc++ that was built against glibc 2.32 or older calls this for stat.
INTERPOSE_64(int, __xstat, int /*version*/, const char* path, struct stat* status) {
  return model_stat(path, status);
}

INTERPOSE_64(int, open, const char* path, int flags, mode_t mode) {
  const int descriptor = look_up(path, (flags & O_CREAT) != 0 ? Intent::create : Intent::open,
                                 [&] { return REAL(open)(path, flags, mode); });
  struct stat status{};
  if (descriptor >= 0 && !resolve_in_mount(path).empty() && REAL(fstat)(descriptor, &status) == 0 &&
      S_ISREG(status.st_mode)) {
    const std::scoped_lock lock(get_client().mutex);
    get_client().inodes_by_descriptor[descriptor] = status.st_ino;
  }
  return descriptor;
}

INTERPOSE(int, mkdir, const char* path, mode_t mode) {
  return look_up(path, Intent::create, [&] { return REAL(mkdir)(path, mode); });
}

INTERPOSE(int, link, const char* source, const char* target) {
  return look_up(target, Intent::create, [&] { return REAL(link)(source, target); });
}

INTERPOSE(int, rename, const char* source, const char* target) {
  return look_up(target, Intent::create, [&] { return REAL(rename)(source, target); });
}

INTERPOSE(int, renameat2, int source_directory, const char* source, int target_directory,
          const char* target, unsigned flags) {
  if (flags == 0 || resolve_in_mount(target).empty())
    return REAL(renameat2)(source_directory, source, target_directory, target, flags);
  errno = EINVAL;
  return -1;
}

INTERPOSE_64(ssize_t, pwrite, int descriptor, const char* bytes, std::size_t size, off_t offset) {
  return write_to_cache(descriptor, {bytes, size}, static_cast<std::size_t>(offset))
             ? static_cast<ssize_t>(size)
             : REAL(pwrite)(descriptor, bytes, size, offset);
}

INTERPOSE_64(ssize_t, pwritev, int descriptor, const iovec* buffers, int count, off_t offset) {
  std::string bytes;
  for (const iovec& buffer : std::span(buffers, static_cast<std::size_t>(count)))
    bytes.append(static_cast<const char*>(buffer.iov_base), buffer.iov_len);
  return model_pwrite(descriptor, bytes.data(), bytes.size(), offset);
}

INTERPOSE(ssize_t, write, int descriptor, const char* bytes, std::size_t size) {
  const off_t offset = lseek(descriptor, 0, SEEK_CUR);
  if (offset < 0 || !write_to_cache(descriptor, {bytes, size}, static_cast<std::size_t>(offset)))
    return REAL(write)(descriptor, bytes, size);
  return lseek(descriptor, static_cast<off_t>(size), SEEK_CUR) - offset;
}

INTERPOSE_64(ssize_t, pread, int descriptor, void* buffer, std::size_t size, off_t offset) {
  write_back(descriptor);
  return REAL(pread)(descriptor, buffer, size, offset);
}

INTERPOSE_64(int, fstat, int descriptor, struct stat* status) {
  write_back(descriptor);
  return REAL(fstat)(descriptor, status);
}

INTERPOSE_64(int, ftruncate, int descriptor, off_t size) {
  write_back(descriptor);
  return REAL(ftruncate)(descriptor, size);
}

INTERPOSE(int, fsync, int descriptor) {
  write_back(descriptor);
  return REAL(fsync)(descriptor);
}

INTERPOSE(int, close, int descriptor) {
  if ((fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY) write_back(descriptor);
  const std::scoped_lock lock(get_client().mutex);
  get_client().inodes_by_descriptor.erase(descriptor);
  return REAL(close)(descriptor);
}

// std::filesystem::copy_file opens with open() and closes with fclose(), which bypasses close().
INTERPOSE(int, fclose, std::FILE* stream) {
  write_back(fileno(stream));
  {
    const std::scoped_lock lock(get_client().mutex);
    get_client().inodes_by_descriptor.erase(fileno(stream));
  }
  return REAL(fclose)(stream);
}
