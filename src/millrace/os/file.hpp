// An owning file descriptor whose operations throw on failure, and file system helpers.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <filesystem>
#include "millrace/util/memory.hpp"

namespace millrace {

/// Owns a file descriptor. Every failure throws an Error that names the file.
class File {
 public:
  static File open(const std::string& path);
  /// Opens a file for read_blocks() only. Unlike open(), it does not block until a FIFO has a
  /// writer.
  static File open_stream(const std::string& path);
  /// Opens a file for writing. Creates it if necessary, and does not truncate it.
  static File open_for_writing(const std::string& path);
  /// Creates an unnamed file in `directory`, which the kernel removes however the process exits.
  static File temporary(const std::string& directory);
  /// Opens an existing file for reading and writing.
  static File open_for_update(const std::string& path);
  /// Creates an anonymous memory-backed file (memfd).
  static File in_memory();
  static File standard_input();
  static File standard_output();
  /// Takes ownership of `descriptor`. Error messages refer to it as `name`.
  static File adopt(int descriptor, std::string name) {
    return {descriptor, "open", std::move(name)};
  }

  File(File&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)), path_(std::move(other.path_)) {}
  File& operator=(File&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    std::swap(path_, other.path_);
    return *this;
  }
  ~File();

  /// Reopens the file for writing with O_DIRECT, or returns nullopt if that is unsupported.
  std::optional<File> reopen_direct() const;

  const std::string& path() const { return path_; }
  int descriptor() const { return descriptor_; }
  std::uint64_t size() const;
  void resize(std::uint64_t size) const;

  /// Fills `destination` from `offset`. Throws if the file ends first.
  void read_at(std::uint64_t offset, std::span<char> destination) const;
  /// Passes each block from the current position to the end to `consume`. Supports pipes.
  void read_blocks(const std::function<void(std::string_view)>& consume) const;
  std::string read_all() const;

  void write_at(std::uint64_t offset, std::string_view bytes) const;
  void write(std::string_view bytes) const;
  /// Starts asynchronous write-back of a byte range, which shortens a later sync().
  void start_write_back(std::uint64_t offset, std::uint64_t size) const;
  /// Evicts the clean pages of a byte range from the page cache.
  void release(std::uint64_t offset, std::uint64_t size) const;
  void sync() const;
  /// Unlike the destructor, throws on failure. NFS writes buffered data to the server at close, and
  /// reports a full disk or an exceeded quota only then.
  void close();

 private:
  File(int descriptor, std::string_view action, std::string path);

  int descriptor_;
  std::string path_;
};

/// Makes an NFS client revalidate its cached look-ups, positive and negative, for each component of
/// `path`. Call it before examining a name that another node may have created or removed.
void revalidate_path(const std::string& path);

/// Returns the number after the word `label` in a /proc or /sys file or, if `label` is empty, the
/// number at the start of the file.
std::optional<std::uint64_t> read_number_from_file(const std::string& path,
                                                   std::string_view label = {});

/// Gives `target` the group, mode and access control lists of `source`. If the user may not assign
/// that group, `target` gets no group permissions, so that it is never more accessible than
/// `source`.
void copy_permissions(const std::filesystem::path& source, const std::filesystem::path& target);

}  // namespace millrace
