// A job's input files: resolving their paths, listing them, dividing them into splits, and
// detecting that they changed.
#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/util/serialization.hpp"

namespace millrace {

class File;

/// The file in which a Millrace output directory describes its job.
inline constexpr std::string_view report_name = "_report.json";

/// Returns `argument`, or its path if it is a `file:///` URI. Throws for any other URI.
std::string resolve_local_path(const std::string& argument);

/// Returns the paths that `pattern` matches, unsorted; braces are expanded. Throws an Error with
/// `exit_status` if a directory that may contain a match cannot be read or searched.
std::vector<std::string> find_glob_matches(const std::string& pattern, int exit_status = 1);

/// Its string views are valid until the job ends.
struct InputFile {
  /// As the user would write it, for opening and for messages.
  std::string_view path{};
  /// Unique in the job: the path relative to the directory argument, or else the base name.
  /// Parent directories are prepended if two names collide.
  std::string_view name{};
  std::uint64_t size = 0;
  /// For a later part of an output directory: the path of the part that has the header, if any.
  std::string_view first_part{};
  /// Standard input or a pipe, which only rank 0 can read.
  bool is_stream = false;
  /// False for a file that exceeds the split size but is compressed or transcoded.
  bool is_splittable = true;
  /// Identifies the binary format in whose unit `size` is measured; 0 for text.
  std::uint8_t format_id = 0;
};

/// A file or directory to copy to the disk of every node, or an archive to extract there.
struct DistributedFile {
  std::string path;
  /// The relative path of the copy.
  std::string name;
  bool is_archive = false;
};

/// Whether a large file is divided into several splits, so that many ranks can map it.
enum class Splitting { by_size, by_file };

/// The records of one file that start at an offset in [begin, end). Splits depend only on the input
/// and the options, never on the rank count.
struct Split {
  /// Zero-based, in input order.
  std::uint64_t number = 0;
  InputFile file;
  /// The file's index in Job::inputs().
  std::size_t file_index = 0;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

/// The state of a file when its splits were planned.
struct FileVersion {
  /// Digest of the size and the modification time.
  std::uint64_t attribute_digest = 0;
  /// The low bits of the inode number.
  std::uint32_t inode = 0;
  /// Digest of the first and the last 4 KiB; 0 if the file was not read.
  std::uint32_t sample_digest = 0;

  bool has_sample() const { return sample_digest != 0; }
};

struct stat get_file_status(const File& file);

/// Returns a version without a sample.
FileVersion make_file_version(const struct stat& status);
/// Returns a version with a sample. `status` describes `file`.
FileVersion read_file_version(const File& file, const struct stat& status);

/// Throws an Error unless `file` matches `planned`. If `planned_size` is set, the file may also
/// have been appended to: it is longer, and its inode and the sample of its first `planned_size`
/// bytes are unchanged. That requires a version with a sample.
void verify_file_version(const File& file, const FileVersion& planned,
                         std::optional<std::uint64_t> planned_size);

/// A view of input files in a flat encoding, which the ranks of a node can share:
///   | count | an Entry per file | the strings of each file |
/// A file's strings are four sizes (varints) followed by their bytes:
///   | first part | path | the name, unless the path ends with it |
class FileList {
 public:
  class Iterator {
   public:
    Iterator(const FileList& list, std::size_t index) : list_(&list), index_(index) {}

    InputFile operator*() const { return (*list_)[index_]; }
    Iterator& operator++() {
      ++index_;
      return *this;
    }
    bool operator==(const Iterator&) const = default;

   private:
    const FileList* list_;
    std::size_t index_;
  };

  /// `encoded` is borrowed, and must be padded.
  explicit FileList(std::string_view encoded);

  std::size_t size() const { return size_; }
  Iterator begin() const { return {*this, 0}; }
  Iterator end() const { return {*this, size()}; }
  InputFile operator[](std::size_t index) const;
  FileVersion get_version(std::size_t index) const { return load_entry(index).version; }
  /// Prefetches the strings of a file into the CPU cache.
  void prefetch(std::size_t index) const {
    const char* const strings = strings_ + load_entry(index).string_offset;
    __builtin_prefetch(strings);
    __builtin_prefetch(strings + 64);
  }

 private:
  friend class FileListBuilder;

  struct Entry {
    std::uint64_t size;
    std::uint64_t string_offset : 54;
    std::uint64_t format_id : 8;
    bool is_stream : 1;
    bool is_splittable : 1;
    FileVersion version;
  };

  FileList(const char* entries, std::size_t size, const char* strings)
      : entries_(entries), size_(size), strings_(strings) {}

  Entry load_entry(std::size_t index) const {
    return load<Entry>(entries_ + index * sizeof(Entry));
  }

  const char* entries_;
  std::size_t size_;
  const char* strings_;
};

inline InputFile FileList::operator[](std::size_t index) const {
  const Entry entry = load_entry(index);
  const char* cursor = strings_ + entry.string_offset;
  const std::size_t first_part_size = get_varint(cursor);
  const std::size_t path_size = get_varint(cursor);
  const std::size_t name_size = get_varint(cursor);
  const std::size_t size_after_path = get_varint(cursor);
  const char* const path = cursor + first_part_size;
  return {.path = {path, path_size},
          .name = {path + path_size + size_after_path - name_size, name_size},
          .size = entry.size,
          .first_part = {cursor, first_part_size},
          .is_stream = entry.is_stream,
          .is_splittable = entry.is_splittable,
          .format_id = static_cast<std::uint8_t>(entry.format_id)};
}

/// Returns the indexes of `files`, sorted by file name.
std::vector<std::size_t> sort_indexes_by_name(FileList files);

}  // namespace millrace
