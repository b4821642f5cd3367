// The registry of the files, archives and tables that a job has broadcast to all nodes.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/io/distributed_file.hpp"
#include "millrace/runtime/cache/broadcast_archive.hpp"
#include "millrace/runtime/cache/broadcast_file.hpp"

namespace millrace {

class Context;

/// Owns everything that it returns by reference.
class BroadcastCache {
 public:
  /// The name of a flow's broadcast result in messages.
  static constexpr const char* result_name = "a broadcast result";

  /// Collective: broadcasts JobConfig::cache_files and cache_archives. Borrows `context`.
  explicit BroadcastCache(Context& context);

  /// `name` is a cache file's name or `ARCHIVE/PATH`. Both throw if `name` is unknown.
  const CacheFile& get_file(const std::string& name) const;
  const CacheArchive& get_archive(const std::string& name) const;

  /// Collective: broadcasts the set or table at `path`, which may be `ARCHIVE/PATH`, once.
  const CacheFile& broadcast_table(const std::string& path);

  /// Collective: broadcasts the tab-separated `lines` of rank 0 as a table. Its memory returns to
  /// the budget with the last copy of the pointer.
  std::shared_ptr<const CacheFile> broadcast_rows(const ColumnNames& header,
                                                  std::string_view lines) const;

  /// Collective: copies `files` to a scratch directory on each node, and returns its path.
  std::string distribute_files(const std::vector<DistributedFile>& files);

 private:
  const CacheFile& load_file(const std::string& path, bool is_table);

  Context& context_;
  /// By path, and by whether the file is decoded to typed cells.
  std::map<std::pair<std::string, bool>, std::unique_ptr<BroadcastFile>> files_by_path_;
  std::map<std::string, const CacheFile*> files_by_name_;
  std::map<std::string, std::unique_ptr<BroadcastArchive>> archives_;
  std::vector<std::unique_ptr<ScratchDirectory>> distributed_directories_;
};

}  // namespace millrace
