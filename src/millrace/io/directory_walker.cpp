#include "millrace/io/directory_walker.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <format>
#include <iterator>
#include <optional>

#include "millrace/io/output_directory.hpp"
#include "millrace/util/error.hpp"
#include "millrace/util/memory.hpp"

namespace millrace {
namespace {

std::optional<DirectoryId> identify_directory(std::string path) {
  if (!path.ends_with('/')) path += '/';
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return DirectoryId{std::move(path), status.st_ino,
                     status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec};
}

/// Makes no system call for each regular file, since there may be millions.
DirectoryEntries read_directory(const std::string& directory, std::error_code& error) {
  const bool lists_only_parts = is_millrace_output(directory);
  const std::filesystem::path parent = directory;
  DirectoryEntries contents;
  Arena arena;
  std::vector<std::string_view> entries;
  for (std::filesystem::directory_iterator entry(parent, error); entry != end(entry);
       entry.increment(error)) {
    std::string name = entry->path().filename();
    if (name.starts_with('.') || is_job_metadata(parent, name)) continue;
    std::error_code ignored;
    if (lists_only_parts && !name.starts_with(part_prefix) &&
        !(name.contains('=') && entry->is_directory(ignored)))
      continue;
    const bool is_link = entry->is_symlink(ignored);
    auto kind = !is_link && entry->is_regular_file(ignored) ? DirectoryEntries::file
                                                            : DirectoryEntries::other;
    if (entry->is_directory(ignored)) {
      name += '/';  // This makes the order that of the complete paths.
      if (auto id = identify_directory(directory + name);
          id && !is_link && !is_millrace_output(id->path)) {
        kind = DirectoryEntries::directory;
        contents.subdirectories.push_back(std::move(*id));
      }
    }
    entries.push_back(arena.copy(char{kind} + name + '\0'));
  }
  std::ranges::sort(entries, {}, [](std::string_view entry) { return entry.substr(1); });
  contents.entries.reserve(arena.used());
  for (const std::string_view entry : entries) contents.entries += entry;
  contents.is_read = !error;
  return contents;
}

}  // namespace

DirectoryEntries try_read_directory(const DirectoryId& directory) {
  std::error_code ignored;
  return identify_directory(directory.path) == directory ? read_directory(directory.path, ignored)
                                                         : DirectoryEntries();
}

void DirectoryWalker::read_ahead(std::span<const std::string> paths, const ReadMany& read_many) {
  std::vector<DirectoryId> level;
  for (const std::string& path : paths)
    if (auto directory = identify_directory(path)) level.push_back(std::move(*directory));
  while (!level.empty()) {
    std::vector<DirectoryId> next_level;
    for (std::size_t i = 0; DirectoryEntries& contents : read_many(level)) {
      std::string& path = level[i++].path;
      if (!contents.is_read) continue;
      entries_[std::move(path)] = std::move(contents.entries);
      std::ranges::move(contents.subdirectories, std::back_inserter(next_level));
    }
    level = std::move(next_level);
  }
}

std::string DirectoryWalker::take_entries(const std::string& directory) {
  if (auto cached = entries_.extract(directory)) return std::move(cached.mapped());
  std::error_code error;
  DirectoryEntries contents = read_directory(directory, error);
  if (error) throw Error(std::format("cannot read input {}: {}", directory, error.message()));
  return std::move(contents.entries);
}

}  // namespace millrace
