#include "millrace/api/job.hpp"

#include <algorithm>

#include "millrace/api/detail/result_collector.hpp"
#include "millrace/runtime/cache/broadcast_cache.hpp"
#include "millrace/runtime/context.hpp"

namespace millrace {

std::string ExternalTaskSupport::ship(const std::vector<DistributedFile>& files) {
  return cache_.distribute_files(files);
}

ScratchDirectory ExternalTaskSupport::scratch_folder() const {
  return ScratchDirectory(context_.get_scratch_space());
}

Job::Job(Context& context, BroadcastCache& cache, const Arguments& arguments)
    : Source(context, context.get_default_input()),
      ExternalTaskSupport(context, cache),
      broadcast_cache_(cache),
      arguments_(arguments) {}

const JobConfig& Job::get_config() const { return get_context().get_config(); }

Counter& Job::counter(const std::string& group, const std::string& name) {
  return get_context().get_counters()[{group, name}];
}

std::uint64_t Job::total(const Counter& partial_sum) const {
  Context& context = get_context();
  const bool is_counter = std::ranges::any_of(
      context.get_counters(), [&](const auto& entry) { return &entry.second == &partial_sum; });
  if (context.get_communicator().all_reduce_sum(is_counter ? 0 : 1) != 0)
    context.get_checkpoint_manager().depend_on_variable("a variable passed to job.total()");
  return context.get_communicator().all_reduce_sum(partial_sum);
}

void Job::note(std::string text) { get_context().add_note(std::move(text)); }

void Job::warn(std::string_view text) const { get_context().get_monitor().warn(text); }

const CacheFile& Job::cache(const std::string& name) const {
  return broadcast_cache_.get_file(name);
}

const CacheArchive& Job::archive(const std::string& name) const {
  return broadcast_cache_.get_archive(name);
}

const CacheFile& Job::broadcast(const std::string& path) {
  return broadcast_cache_.broadcast_table(path);
}

std::shared_ptr<const CacheFile> Job::broadcast_rows(const ColumnNames& header,
                                                     const detail::WriteRows& write_rows) const {
  std::optional<RowWriter> writer;
  detail::ResultCollector collector(get_context(), BroadcastCache::result_name,
                                    [&] { writer->flush(); });
  const auto append_rows = [&](std::string_view rows, bool) {
    collector.append(rows);
    return 64_KiB;
  };
  write_rows(collector, writer.emplace('\t', append_rows, true));
  return broadcast_cache_.broadcast_rows(header, collector.gather_to_root());
}

std::string Job::broadcast_value(const std::function<std::string()>& make_bytes) const {
  Communicator& communicator = get_context().get_communicator();
  std::string bytes = communicator.broadcast_message(communicator.is_root() ? make_bytes() : "");
  get_executor().depend_on_value(bytes);
  return bytes;
}

File Job::side_file(const std::string& path) const {
  File file = File::open(path);
  depend_on(path);
  return file;
}

void Job::depend_on(const std::string& path) const { get_context().depend_on_file(path); }

Source Job::open_input(const std::vector<std::string>& paths) {
  return {get_context(), get_context().add_input(paths)};
}

}  // namespace millrace
