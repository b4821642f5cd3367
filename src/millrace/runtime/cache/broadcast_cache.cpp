#include "millrace/runtime/cache/broadcast_cache.hpp"

#include <filesystem>
#include <format>
#include <ranges>

#include "millrace/formats/registry.hpp"
#include "millrace/io/input_file.hpp"
#include "millrace/io/object_path.hpp"
#include "millrace/runtime/cache/broadcast_typed_file.hpp"
#include "millrace/runtime/cache/cache_spec.hpp"
#include "millrace/runtime/context.hpp"
#include "millrace/util/strings.hpp"

namespace millrace {
namespace {

/// Throws if `spec.name` already refers to a different file.
template <class Entry>
void check_name_conflict(const std::map<std::string, Entry>& entries, const CacheSpec& spec) {
  const auto entry = entries.find(spec.name);
  if (entry == entries.end() || entry->second->path() == spec.path) return;
  throw UsageError(std::format("{} and {} are both cached as '{}'; name one with FILE#NAME",
                               entry->second->path(), spec.path, spec.name));
}

template <class Entry>
const auto& get_named_entry(const std::map<std::string, Entry>& entries, const std::string& name,
                            std::string_view kind, std::string_view option) {
  if (const auto entry = entries.find(name); entry != entries.end()) return *entry->second;
  const std::vector<std::string> names(std::from_range, entries | std::views::keys);
  throw UsageError(std::format("no {0} is named '{1}' (known: {2}); add {3} FILE#{1}", kind, name,
                               names.empty() ? "none" : join_strings(names, ", "), option));
}

/// Collective: returns the format whose magic number starts the regular file `path`, or null.
const InputFormat* detect_binary_format(Communicator& communicator, const std::string& path) {
  const std::uint8_t format_id = communicator.from_root([&] {
    std::error_code ignored;
    const InputFormat* const format = std::filesystem::is_regular_file(path, ignored)
                                          ? match_magic_number(make_file_source(path))
                                          : nullptr;
    return format != nullptr ? get_format_id(*format) : std::uint8_t{0};
  });
  return format_id != 0 ? &find_input_format({.format_id = format_id}) : nullptr;
}

}  // namespace

BroadcastCache::BroadcastCache(Context& context) : context_(context) {
  for (const std::string& text : context.get_config().cache_files) {
    const CacheSpec spec = CacheSpec::parse(text);
    check_name_conflict(files_by_name_, spec);
    files_by_name_[spec.name] = &load_file(spec.path, false);
  }
  for (const std::string& text : context.get_config().cache_archives) {
    const CacheSpec spec = CacheSpec::parse(text);
    check_name_conflict(files_by_name_, spec);
    check_name_conflict(archives_, spec);
    context.depend_on_root_file(spec.path);
    if (archives_.contains(spec.name)) continue;
    archives_[spec.name] = std::make_unique<BroadcastArchive>(
        context.get_communicator(), context.get_budget(), context.get_scratch_space(), spec.path);
  }
}

const CacheFile& BroadcastCache::get_file(const std::string& name) const {
  const std::size_t slash = name.find('/');
  if (slash == std::string::npos)
    return get_named_entry(files_by_name_, name, "cache file", "--cache");
  return get_archive(name.substr(0, slash)).member(name.substr(slash + 1));
}

const CacheArchive& BroadcastCache::get_archive(const std::string& name) const {
  return get_named_entry(archives_, name, "archive", "--archive");
}

const CacheFile& BroadcastCache::broadcast_table(const std::string& path) {
  const std::size_t slash = path.find('/');
  const bool is_member = slash != std::string::npos && archives_.contains(path.substr(0, slash));
  return is_member ? get_file(path) : load_file(path, true);
}

std::shared_ptr<const CacheFile> BroadcastCache::broadcast_rows(const ColumnNames& header,
                                                                std::string_view lines) const {
  if (header.empty()) throw Error("broadcast() needs the names of the columns");
  MemoryBudget& budget = context_.get_budget();
  Communicator& communicator = context_.get_communicator();
  const auto buffer = broadcast_within_budget(communicator, budget, result_name,
                                              [&](const File& file) { file.write(lines); });
  return {
      new BroadcastTextFile(communicator, budget, result_name, buffer, buffer->bytes(), {}, header),
      [&budget](const BroadcastTextFile* table) {
        budget.remove_cached(table->get_charged_size());
        delete table;
      }};
}

std::string BroadcastCache::distribute_files(const std::vector<DistributedFile>& files) {
  std::vector<std::string> paths;
  for (const DistributedFile& file : files)
    context_.depend_on_root_file(paths.emplace_back(file.path));
  BroadcastArchive archive(context_.get_communicator(), context_.get_budget(),
                           context_.get_scratch_space(), join_strings(paths, ", "),
                           [&](const auto& write) { return read_distributed_files(files, write); });
  std::string directory = archive.folder();
  distributed_directories_.push_back(std::move(archive).release_directory());
  return directory;
}

const CacheFile& BroadcastCache::load_file(const std::string& path, bool is_table) {
  Communicator& communicator = context_.get_communicator();
  MemoryBudget& budget = context_.get_budget();
  const std::string local_path = resolve_local_path(path);
  context_.depend_on_root_file(local_path);
  // A `--cache` path without an object suffix, such as a model's weights, is cached as raw bytes.
  const InputFormat* format = match_path(local_path);
  if (format == nullptr && is_table) format = detect_binary_format(communicator, local_path);
  const bool is_typed =
      format != nullptr && format->requires_path() && (is_table || has_object_suffix(local_path));
  std::unique_ptr<BroadcastFile>& file = files_by_path_[{local_path, is_typed}];
  if (file) return *file;
  if (!is_typed) {
    file = BroadcastTextFile::load_path(communicator, budget, local_path, is_table);
    file->set_reject_log(context_.get_reject_log());
    return *file;
  }
  auto table = BroadcastTypedFile::load_path(communicator, budget, *format, local_path);
  if (!table->is_self_contained()) {
    context_.get_checkpoint_manager().disable_checkpointing("the data of " + local_path +
                                                            " is stored in external files");
  }
  file = std::move(table);
  return *file;
}

}  // namespace millrace
