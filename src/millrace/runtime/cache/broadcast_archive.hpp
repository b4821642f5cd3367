// The implementation of CacheArchive.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "millrace/io/archive_reader.hpp"
#include "millrace/runtime/cache/broadcast_text_file.hpp"
#include "millrace/storage/scratch_directory.hpp"
#include "millrace/storage/scratch_space.hpp"

namespace millrace {

class BroadcastArchive final : public CacheArchive {
 public:
  /// Collective. Throws before storing anything if the archive exceeds a limit or `budget`.
  BroadcastArchive(Communicator& communicator, MemoryBudget& budget, const ScratchSpace& scratch,
                   const std::string& path);

  using BlockConsumer = std::function<void(std::string_view)>;
  /// As above, where `read` has the contract of read_archive(), and `path` is for messages.
  BroadcastArchive(Communicator& communicator, MemoryBudget& budget, const ScratchSpace& scratch,
                   std::string path,
                   const std::function<std::vector<ArchiveMember>(const BlockConsumer&)>& read);
  BroadcastArchive(const BroadcastArchive&) = delete;
  BroadcastArchive& operator=(const BroadcastArchive&) = delete;

  const std::string& path() const override { return path_; }
  std::vector<std::string> names() const override;
  const CacheFile* find(const std::string& name) const override;
  const CacheFile& member(const std::string& name) const override;
  std::string folder() const override;

  /// Returns the archive's memory to the budget. The result owns folder() if this rank created it.
  std::unique_ptr<ScratchDirectory> release_directory() &&;

 private:
  /// Returns null unless `name` is a file, or a chain of links to one.
  const ArchiveMember* resolve_links(const std::string& name) const;
  std::string_view get_member_bytes(const ArchiveMember& member) const;
  void extract_members() const;

  Communicator& communicator_;
  MemoryBudget& budget_;
  const ScratchSpace& scratch_;
  std::string path_;
  std::shared_ptr<NodeSharedBuffer> buffer_;
  std::vector<ArchiveMember> members_;
  mutable std::map<std::string, BroadcastTextFile> files_;
  mutable std::unique_ptr<ScratchDirectory> owned_directory_;
};

}  // namespace millrace
