#include "millrace/runtime/cache/broadcast_archive.hpp"

#include <algorithm>
#include <filesystem>
#include <format>

#include "millrace/util/error.hpp"
#include "millrace/util/strings.hpp"

namespace millrace {

namespace fs = std::filesystem;

BroadcastArchive::BroadcastArchive(Communicator& communicator, MemoryBudget& budget,
                                   const ScratchSpace& scratch, const std::string& path)
    : BroadcastArchive(communicator, budget, scratch, path,
                       [&](const BlockConsumer& consume) { return read_archive(path, consume); }) {}

BroadcastArchive::BroadcastArchive(
    Communicator& communicator, MemoryBudget& budget, const ScratchSpace& scratch, std::string path,
    const std::function<std::vector<ArchiveMember>(const BlockConsumer&)>& read)
    : communicator_(communicator), budget_(budget), scratch_(scratch), path_(std::move(path)) {
  const auto write = [&](const File& destination) {
    // The first read only measures the archive, so one that is too large never fills the memory.
    std::uint64_t size = 0;
    read([&](std::string_view block) {
      budget.check_capacity(size += block.size(), path_);
      communicator.poll();
    });
    members_ = read([&](std::string_view block) {
      destination.write(block);
      communicator.poll();
    });
  };
  buffer_ = broadcast_within_budget(communicator, budget, path_, write);
  members_ = communicator.from_root([&] { return members_; });
}

std::vector<std::string> BroadcastArchive::names() const {
  std::vector<std::string> names;
  for (const ArchiveMember& member : members_)
    if (resolve_links(member.path) != nullptr) names.push_back(member.path);
  return names;
}

const CacheFile* BroadcastArchive::find(const std::string& name) const {
  const ArchiveMember* const file = resolve_links(name);
  if (file == nullptr) return nullptr;
  return &files_
              .try_emplace(name, communicator_, budget_, path_ + '/' + name, buffer_,
                           get_member_bytes(*file))
              .first->second;
}

const CacheFile& BroadcastArchive::member(const std::string& name) const {
  if (const CacheFile* const file = find(name)) return *file;
  const std::vector<std::string> all_names = names();
  const auto listed = std::span(all_names).first(std::min<std::size_t>(all_names.size(), 20));
  throw Error(std::format("{} has no file '{}'; it has: {}{}", path_, name,
                          join_strings(listed, ", "),
                          listed.size() < all_names.size() ? " and more" : ""));
}

std::string BroadcastArchive::folder() const {
  return std::string(
      buffer_->get_or_build_segment("directory", [&](SharedMemory::SegmentBuilder& segment) {
        owned_directory_ = std::make_unique<ScratchDirectory>(scratch_);
        extract_members();
        segment.append(owned_directory_->path());
        segment.finish(0);
      }));
}

std::unique_ptr<ScratchDirectory> BroadcastArchive::release_directory() && {
  budget_.remove_cached(buffer_->bytes().size());
  return std::move(owned_directory_);
}

const ArchiveMember* BroadcastArchive::resolve_links(const std::string& name) const {
  constexpr int max_links = 40;
  fs::path path = name;
  for (int link_count = 0; link_count < max_links; ++link_count) {
    const std::string normalized = path.lexically_normal();
    const auto found = std::ranges::lower_bound(members_, normalized, {}, &ArchiveMember::path);
    if (found == members_.end() || found->path != normalized) break;
    if (found->kind != ArchiveMember::Kind::link)
      return found->kind == ArchiveMember::Kind::file ? &*found : nullptr;
    path = fs::path(normalized).parent_path() / found->target;
  }
  return nullptr;
}

std::string_view BroadcastArchive::get_member_bytes(const ArchiveMember& member) const {
  return buffer_->bytes().substr(member.offset, member.size);
}

void BroadcastArchive::extract_members() const {
  for (const ArchiveMember& member : members_) {
    const fs::path path = fs::path(owned_directory_->path()) / member.path;
    fs::create_directories(member.kind == ArchiveMember::Kind::directory ? path
                                                                         : path.parent_path());
    if (member.kind == ArchiveMember::Kind::link) fs::create_symlink(member.target, path);
    if (member.kind == ArchiveMember::Kind::file)
      File::open_for_writing(path).write(get_member_bytes(member));
    if (member.is_executable) fs::permissions(path, fs::perms::owner_exec, fs::perm_options::add);
    communicator_.poll();
  }
}

}  // namespace millrace
