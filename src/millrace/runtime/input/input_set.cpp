#include "millrace/runtime/input/input_set.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <format>
#include <functional>
#include <memory>
#include <queue>

#include "millrace/formats/registry.hpp"
#include "millrace/io/listing.hpp"
#include "millrace/io/object_path.hpp"
#include "millrace/io/split_plan.hpp"
#include "millrace/mpi/scatter_gather.hpp"
#include "millrace/runtime/task_scheduler.hpp"
#include "millrace/util/digest.hpp"
#include "millrace/util/error.hpp"

namespace millrace {
namespace {

/// Bounds the memory of rank 0, which has several copies of each path that is being measured.
constexpr std::size_t measurement_batch_size = 32'768;

/// A sample, which allows a file to grow, costs an open() and two reads. Of the files that planning
/// would not open anyway, only the most recently modified get one.
constexpr std::size_t recent_file_count = 256;

struct Measurement {
  std::uint64_t size = 0;
  /// 0 if the file's attributes do not determine its data.
  std::uint64_t fingerprint = 0;
  bool is_splittable = true;
  std::uint8_t format_id = 0;
  /// Whether only the magic number shows that the file has a binary format.
  bool has_misleading_name = false;
  FileVersion version{};
  std::int64_t modification_seconds = 0;
  std::int64_t modification_nanoseconds = 0;
};

struct stat get_input_status(const Communicator& communicator, const std::string& path) {
  struct stat status{};
  if (stat(std::string(get_file_path(path)).c_str(), &status) == 0) return status;
  if (communicator.is_root() || errno != ENOENT) throw_errno("read input", path);
  throw Error(std::format("rank {} cannot access {}: input must be on a shared file system",
                          communicator.rank(), path));
}

Measurement make_measurement(const std::string& path, const struct stat& status) {
  return {.size = static_cast<std::uint64_t>(status.st_size),
          .fingerprint = compute_file_fingerprint(path, status),
          .version = make_file_version(status),
          .modification_seconds = status.st_mtim.tv_sec,
          .modification_nanoseconds = status.st_mtim.tv_nsec};
}

/// Returns `requested`, or else the format that `path` implies.
const InputFormat& get_implied_format(std::string_view path, const InputFormat* requested) {
  if (requested == nullptr) requested = match_path(path);
  return requested != nullptr ? *requested : get_default_input_format();
}

/// Sets the members of `result` that depend on the format. A file that is not measurable in the
/// format of its magic number remains text, because the job may read it as bytes.
void measure_content(const InputFile& file, const ByteSource& source, const InputFormat* requested,
                     std::uint64_t split_bytes, Measurement& result) {
  const auto measure_as = [&](const InputFormat& format) {
    if (format.is_text() && source.size <= split_bytes) return;
    if (format.requires_path() && file.is_stream)
      throw Error(std::format("cannot read {} from the pipe {}", format.get_name(), source.name));
    const FileExtent extent = format.measure_file(file, source);
    result.size = extent.size;
    result.is_splittable = extent.is_splittable;
    result.format_id = get_format_id(format);
    if (!extent.is_self_contained) result.fingerprint = 0;
  };
  const InputFormat& implied = get_implied_format(file.is_stream ? "" : file.path, requested);
  const InputFormat* const detected = requested == nullptr ? match_magic_number(source) : nullptr;
  if (detected == nullptr || detected == &implied) return measure_as(implied);
  try {
    measure_as(*detected);
    result.has_misleading_name = !file.is_stream;
  } catch (const Error&) {
    measure_as(implied);
  }
}

/// Opens the file, and so includes a sample in its version.
Measurement measure_with_sample(const std::string& path, const InputFormat* requested,
                                std::uint64_t split_bytes) {
  File file = File::open(std::string(get_file_path(path)));
  const struct stat status = get_file_status(file);
  Measurement result = make_measurement(path, status);
  result.version = read_file_version(file, status);
  measure_content({.path = path}, make_file_source(std::move(file), path, result.size), requested,
                  split_bytes, result);
  return result;
}

/// Reopening a path detects a replaced file, and revalidates an NFS client's attributes.
File reopen_input_file(const InputFile& file) {
  return File::open(std::string(get_file_path(file.path)));
}

/// Only a text file may grow, because appending to another format rewrites its metadata.
void verify_input_file(const File& opened_file, FileList files, std::size_t index) {
  const InputFile file = files[index];
  verify_file_version(opened_file, files.get_version(index),
                      find_input_format(file).is_text() ? std::optional(file.size) : std::nullopt);
}

void verify_input_path(FileList files, std::size_t index) {
  verify_input_file(reopen_input_file(files[index]), files, index);
}

/// For a failed read, whose error is more informative than a failure to reopen the file.
void verify_input_path_if_openable(FileList files, std::size_t index) {
  std::optional<File> file;
  try {
    file = reopen_input_file(files[index]);
  } catch (const Error&) {
    return;
  }
  verify_input_file(*file, files, index);
}

/// Selects the `recent_file_count` most recently modified files.
class RecentFiles {
 public:
  void add_file(std::size_t index, const Measurement& file) {
    heap_.emplace(file.modification_seconds, file.modification_nanoseconds, index);
    if (heap_.size() > recent_file_count) heap_.pop();
  }

  std::vector<std::size_t> take_indices() {
    std::vector<std::size_t> indices;
    for (; !heap_.empty(); heap_.pop()) indices.push_back(std::get<2>(heap_.top()));
    return indices;
  }

 private:
  using Entry = std::tuple<std::int64_t, std::int64_t, std::size_t>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> heap_;
};

}  // namespace

InputSet::InputSet(Communicator& communicator, std::span<const std::string> arguments,
                   const Tuning& tuning, const ScratchSpace& scratch, std::string_view format_name)
    : communicator_(communicator), tuning_(tuning) {
  Listing listing;
  scatter_gather_requests<DirectoryId>(
      communicator_, try_read_directory,
      [&](const auto& request_results) { listing = list_inputs(arguments, request_results); });
  notes_ = std::move(listing.notes);
  for (const InputFile file : listing.builder.get_files())
    if (file.is_stream) spool_stream(std::string(file.path), scratch);
  has_stream_ = communicator_.all_reduce_sum(spooled_streams_.size()) != 0;
  const InputFormat* const format = find_requested_format({.format = std::string(format_name)});
  if (measure_files(listing.builder, format, false)) measure_files(listing.builder, format, true);
  broadcast_files(std::move(listing.builder));
  is_file_argument_ =
      arguments.size() == 1 && files().size() == 1 && files()[0].path == arguments[0];
  if (has_stream_ || files().size() == 0 || communicator_.is_root()) return;
  get_input_status(communicator_, std::string(files()[0].path));
  verify_input_path(files(), 0);
}

void InputSet::sort_by_name() {
  const std::vector order =
      communicator_.is_root() ? sort_indexes_by_name(files()) : std::vector<std::size_t>();
  if (communicator_.from_root([&] { return std::ranges::is_sorted(order); })) return;
  FileListBuilder sorted;
  for (const std::size_t index : order) sorted.add_file(files()[index], files().get_version(index));
  broadcast_files(std::move(sorted));
}

ByteSource InputSet::open_file(const InputFile& file) const {
  if (file.is_stream) return spooled_streams_.find(file.path)->second;
  File opened_file = reopen_input_file(file);
  // A text file is read only to its planned size, even if it has grown.
  const std::uint64_t size = find_input_format(file).is_text() ? file.size : opened_file.size();
  return make_file_source(std::move(opened_file), std::string(file.path), size);
}

void InputSet::for_each_split(const TaskScheduler& scheduler, Splitting splitting,
                              const std::function<void(SplitReader&)>& visit,
                              const std::function<void(const Split&)>& skip) const {
  const SplitPlan plan(files(), tuning_.split_bytes, splitting);
  BlockReader block_reader(tuning_.read_bytes);
  std::optional<std::size_t> open_file_index;
  ByteSource source;
  // Set for a file without a sample. There may be millions, so each costs only one fstat().
  std::shared_ptr<const File> unsampled_file;
  const auto verify_file = [&](const Split& split, auto verify_path) {
    if (unsampled_file) {
      verify_file_version(*unsampled_file, files().get_version(split.file_index), split.file.size);
    } else if (!split.file.is_stream) {
      verify_path(files(), split.file_index);
    }
  };
  const auto open_split_file = [&](const Split& split) {
    unsampled_file.reset();
    if (split.file.is_stream || files().get_version(split.file_index).has_sample()) {
      source = open_file(split.file);
      return verify_file(split, verify_input_path);
    }
    std::string path(split.file.path);
    unsampled_file = std::make_shared<const File>(File::open(path));
    source = make_file_source(unsampled_file, std::move(path), split.file.size);
  };
  const auto read_split = [&](const Split& split) {
    if (std::exchange(open_file_index, split.file_index) != split.file_index)
      open_split_file(split);
    SplitReader reader{split, source, block_reader, communicator_};
    try {
      visit(reader);
    } catch (const Error&) {
      // A change of the file would be the cause of the error.
      verify_file(split, verify_input_path_if_openable);
      throw;
    }
    verify_file(split, verify_input_path);
  };

  // Only rank 0 can read a stream, so it then runs all splits, in input order.
  const TaskOrder order(plan, communicator_.size());
  const TaskRange stream_tasks{0, communicator_.is_root() ? plan.size() : 0};
  std::optional<Split> split;
  scheduler.run_tasks(
      {.local_indices = has_stream_ ? stream_tasks : order.get_tasks(communicator_.rank()),
       .allows_stealing = !has_stream_,
       .get_task_id =
           [&](std::uint64_t index) {
             split = has_stream_ ? plan[index] : order.get_split(index);
             return split.transform([](const Split& next) { return next.number; });
           },
       .run_task = [&](const Task&) { read_split(*split); },
       .skip_task = [&](const Task&) { skip(*split); }});
}

/// Copies a stream to a temporary file, which can be measured, split and read repeatedly.
void InputSet::spool_stream(const std::string& path, const ScratchSpace& scratch) {
  const File stream = path == "-" ? File::standard_input() : File::open_stream(path);
  File copy = scratch.create_temporary_file();
  stream.read_blocks([&](std::string_view block) {
    copy.write(block);
    communicator_.poll();
  });
  const std::uint64_t size = copy.size();
  spooled_streams_[path] = make_file_source(std::move(copy), stream.path(), size);
}

/// stat() dominates the cost of listing, especially on a parallel file system.
bool InputSet::measure_files(FileListBuilder& builder, const InputFormat* format,
                             bool opens_all_files) {
  const std::uint64_t split_bytes =
      tuning_.split_bytes != 0 ? tuning_.split_bytes : SplitPlan::min_split_bytes;
  // It does not open a file that is no larger than one split and whose name implies text.
  const auto measure_file = [&](const std::string& path) {
    const struct stat status = get_input_status(communicator_, path);
    if (opens_all_files || std::cmp_greater(status.st_size, split_bytes) ||
        !get_implied_format(path, format).is_text())
      return measure_with_sample(path, format, split_bytes);
    return make_measurement(path, status);
  };
  const FileList listed = builder.get_files();
  bool has_misleading_names = false;
  const auto store_measurement = [&](std::size_t index, const Measurement& file) {
    builder.set_measurement(index, file.size, file.is_splittable, file.format_id, file.version);
    has_misleading_names |= file.has_misleading_name;
  };
  RecentFiles recent_files;
  // Runs on rank 0, so that a rank with a different copy of such a file fails when it reads it.
  const auto sample_recent_files = [&] {
    for (const std::size_t index : recent_files.take_indices()) {
      if (listed.get_version(index).has_sample()) {
        if (communicator_.size() > 1) verify_input_path(listed, index);
      } else {
        store_measurement(
            index, measure_with_sample(std::string(listed[index].path), format, split_bytes));
      }
      communicator_.poll();
    }
  };
  const auto has_unopened_tables = [&] {
    return has_misleading_names && !opens_all_files && listed.size() > recent_file_count;
  };
  if (has_stream_) {  // Rank 0 then reads all files, so other ranks need no access to them.
    for (std::size_t i = 0; i < listed.size(); ++i) {
      if (listed[i].is_stream) {
        const ByteSource source = open_file(listed[i]);
        Measurement stream{.size = source.size};
        measure_content(listed[i], source, format, split_bytes, stream);
        store_measurement(i, stream);
        continue;
      }
      const Measurement file = measure_file(std::string(listed[i].path));
      store_measurement(i, file);
      recent_files.add_file(i, file);
    }
    sample_recent_files();
    return communicator_.from_root(has_unopened_tables);
  }
  std::uint64_t version = 0;
  bool has_version = true;
  scatter_gather_requests<std::string>(
      communicator_, measure_file, [&](const auto& request_results) {
        for (std::size_t next = 0; next < listed.size();) {
          std::vector<std::string> paths;
          while (paths.size() < std::min(measurement_batch_size, listed.size() - next))
            paths.emplace_back(listed[next + paths.size()].path);
          for (const Measurement& file : request_results(paths)) {
            store_measurement(next, file);
            recent_files.add_file(next++, file);
            version = digest(as_bytes_view(file.fingerprint), version);
            has_version &= file.fingerprint != 0;
          }
        }
        sample_recent_files();
      });
  bool must_reopen = false;
  std::tie(version, has_version, must_reopen) = communicator_.from_root(
      [&] { return std::tuple(version, has_version, has_unopened_tables()); });
  version_ = has_version ? std::optional(version) : std::nullopt;
  return must_reopen;
}

void InputSet::broadcast_files(FileListBuilder builder) {
  encoded_lists_.emplace_back(
      communicator_, [&](const File& output) { std::exchange(builder, {}).write_to(output); });
}

}  // namespace millrace
