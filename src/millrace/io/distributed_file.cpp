#include "millrace/io/distributed_file.hpp"

#include <algorithm>
#include <filesystem>
#include <format>

#include "millrace/os/file.hpp"
#include "millrace/util/limits.hpp"

namespace millrace {
namespace {

namespace fs = std::filesystem;

class DistributedFileReader {
 public:
  explicit DistributedFileReader(const std::function<void(std::string_view)>& consume)
      : consume_([this, &consume](std::string_view block) {
          size_ += block.size();
          consume(block);
        }) {}

  void add_file(const DistributedFile& file) {
    const fs::path name = file.name;
    if (name.empty() || name.is_absolute() || name != name.lexically_normal() || name == "." ||
        *name.begin() == ".." || !name.has_filename())
      throw Error(std::format("{} cannot be named '{}'", file.path, file.name));
    for (const fs::path& other : names_) {
      const auto [suffix, other_suffix] = std::ranges::mismatch(name, other);
      if (suffix == name.end() || other_suffix == other.end())
        throw Error(std::format("two shipped files are named '{}'", file.name));
    }
    names_.push_back(name);
    file.is_archive ? add_archive(file.path, name) : add_tree(file.path, name);
  }

  std::vector<ArchiveMember> finish() && {
    for (ArchiveMember& member : members_)
      member.is_executable = member.kind == ArchiveMember::Kind::file;
    std::ranges::sort(members_, {}, &ArchiveMember::path);
    return std::move(members_);
  }

 private:
  void add_archive(const std::string& path, const fs::path& name) {
    add_member(name, ArchiveMember::Kind::directory);
    const std::uint64_t begin = size_;
    for (ArchiveMember& member : read_archive(path, consume_)) {
      member.path = name / member.path;
      member.offset += begin;
      members_.push_back(std::move(member));
    }
  }

  void add_tree(const fs::path& path, const fs::path& name) {
    if (members_.size() > max_archive_members) {
      throw Error(std::format("cannot ship {}: there are more files than the limit of {}",
                              path.string(), max_archive_members));
    }
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) {
      add_member(name, ArchiveMember::Kind::directory);
      for (const auto& entry : fs::directory_iterator(path))
        add_tree(entry.path(), name / entry.path().filename());
      return;
    }
    if (fs::is_other(path, ignored))
      throw Error(
          std::format("cannot ship {}: it is neither a file nor a directory", path.string()));
    ArchiveMember& member = add_member(name, ArchiveMember::Kind::file);
    File::open(path).read_blocks(consume_);
    member.size = size_ - member.offset;
  }

  ArchiveMember& add_member(const fs::path& name, ArchiveMember::Kind kind) {
    return members_.emplace_back(
        ArchiveMember{.path = name, .kind = kind, .offset = size_, .target = {}});
  }

  std::function<void(std::string_view)> consume_;
  std::uint64_t size_ = 0;
  std::vector<fs::path> names_;
  std::vector<ArchiveMember> members_;
};

}  // namespace

std::vector<ArchiveMember> read_distributed_files(
    std::span<const DistributedFile> files, const std::function<void(std::string_view)>& consume) {
  DistributedFileReader reader(consume);
  for (const DistributedFile& file : files) reader.add_file(file);
  return std::move(reader).finish();
}

}  // namespace millrace
