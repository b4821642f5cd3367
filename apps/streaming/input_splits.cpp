#include "streaming/input_splits.hpp"

#include <algorithm>
#include <filesystem>
#include <format>

#include "streaming/exit_status.hpp"
#include "streaming/flags.hpp"
#include "streaming/input_glob.hpp"
#include "streaming/java.hpp"

namespace apps::streaming {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_map_tasks = 1'000'000;

/// Collects one split for each input file.
class FileLister {
 public:
  FileLister(const mr::Job& job, const Configuration& settings)
      : job_(job),
        is_recursive_(settings.get_bool(key_prefix + "recursive", false)),
        skips_directories_(settings.get_bool(key_prefix + "nonrecursive.ignore.subdirs", false)) {}

  std::vector<InputSplit> list_files() && {
    std::vector<std::string> missing;
    for (const std::string& value : job_.arguments().values("-input")) {
      for (const std::string& entry : split_path_list(value)) {
        const std::vector<std::string> matches = match_glob(resolve_uri(entry, exit_not_submitted));
        if (matches.empty()) missing.push_back("'" + entry + "'");
        for (const std::string& path : matches) add_path(path, true);
      }
    }
    if (missing.empty()) return std::move(files_);
    throw mr::Error(std::format("no input matches {} (names that start with _ or . are ignored)",
                                mr::join_strings(missing, ", ")),
                    exit_not_submitted);
  }

 private:
  inline static const std::string key_prefix = "mapreduce.input.fileinputformat.input.dir.";

  void add_path(const std::string& path, bool is_top_level) {
    job_.poll();
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (error) throw_input_error(path, error.message());
    if (!fs::is_directory(status)) return add_file(path, status);
    if (is_top_level || is_recursive_) {
      for (const std::string& child : list_visible_entries(path)) add_path(child, false);
    } else if (!skips_directories_) {
      throw_input_error(
          path, std::format("it is a nested directory; add -D {}recursive=true", key_prefix));
    }
  }

  void add_file(const std::string& path, fs::file_status status) {
    if (!fs::is_regular_file(status)) throw_input_error(path, "it is not a regular file");
    const std::string extension = java::to_lower_case(fs::path(path).extension().native());
    if (extension == ".snappy" || extension == ".lz4")
      throw_input_error(path, std::format("the {} codec is not supported", extension));
    const mr::File file = job_.side_file(path);
    const struct stat file_status = mr::get_file_status(file);
    const auto size = static_cast<std::uint64_t>(file_status.st_size);
    files_.push_back({.path = path,
                      .file_size = size,
                      .length = size,
                      .is_first = true,
                      .file_version = mr::read_file_version(file, file_status)});
  }

  [[noreturn]] static void throw_input_error(const std::string& path, std::string_view reason) {
    throw mr::Error(std::format("cannot read input {}: {}", path, reason), exit_not_submitted);
  }

  const mr::Job& job_;
  bool is_recursive_;
  bool skips_directories_;
  std::vector<InputSplit> files_;
};

/// The property's value is a size such as `134217728` or `128m`.
std::uint64_t get_block_size(const Configuration& settings) {
  for (const char* const key : {"dfs.blocksize", "dfs.block.size", "fs.local.block.size"}) {
    const auto text = settings.get_string(key);
    if (!text) continue;
    if (const auto size = mr::parse_size(java::trim(*text))) return *size;
    throw mr::Error(std::format("{} must be a size, not '{}'", key, *text));
  }
  return std::uint64_t{32} << 20;
}

std::uint64_t compute_split_size(const std::vector<InputSplit>& files,
                                 const Configuration& settings) {
  std::uint64_t total_bytes = 0;
  for (const InputSplit& file : files) total_bytes += file.length;
  const auto get_positive = [&](const std::string& key) {
    return static_cast<std::uint64_t>(std::max<std::int64_t>(settings.get_integer(key, 1, 0), 1));
  };
  const bool is_local = settings.get_string("mapreduce.framework.name") == "local";
  const std::uint64_t goal_size = total_bytes / (is_local ? 1 : get_positive("mapreduce.job.maps"));
  return std::max(get_positive("mapreduce.input.fileinputformat.split.minsize"),
                  std::min(goal_size, get_block_size(settings)));
}

void add_split(std::vector<InputSplit>& splits, InputSplit file, std::uint64_t start,
               std::uint64_t end) {
  if (splits.size() == max_map_tasks)
    throw mr::Error(std::format("the job has more map tasks than the limit of {}", max_map_tasks));
  file.start = start;
  file.length = end - start;
  splits.push_back(std::move(file));
}

void split_by_size(InputSplit file, std::uint64_t size, std::vector<InputSplit>& splits) {
  constexpr double max_last_split_ratio = 1.1;
  std::uint64_t start = 0;
  for (;
       !mr::has_compressed_extension(file.path) &&
       static_cast<double>(file.length - start) / static_cast<double>(size) > max_last_split_ratio;
       start += size) {
    add_split(splits, file, start, start + size);
    file.is_first = false;
  }
  add_split(splits, file, start, file.length);
}

/// Each split starts and ends at a line's last byte.
void split_by_lines(const mr::Job& job, InputSplit file, std::int64_t lines_per_split,
                    std::vector<InputSplit>& splits) {
  if (mr::has_compressed_extension(file.path))
    throw mr::Error("NLineInputFormat cannot split " + file.path + ": decompress it",
                    exit_not_submitted);
  std::uint64_t start = 0;
  std::int64_t lines = 0;
  const auto end_split = [&](std::uint64_t next_line) {
    const std::uint64_t end = std::min(next_line, file.file_size) - 1;
    add_split(splits, file, std::exchange(start, end), end);
    file.is_first = false;
    lines = 0;
  };
  const mr::ByteSource source = mr::make_file_source(file.path);
  mr::BlockReader reader(mr::CodecDetection::by_name);
  for (reader.open(source); const mr::TextBlock* const block = reader.next(); job.poll())
    for (std::size_t i = 0; i < block->line_count(); ++i)
      if (++lines == lines_per_split) end_split(block->line_offset(i + 1));
  if (lines != 0 || (file.is_first && file.file_size != 0)) end_split(file.file_size);
}

}  // namespace

void verify_input_file(const InputSplit& split) {
  mr::verify_file_version(mr::File::open(split.path), split.file_version, split.file_size);
}

std::vector<InputSplit> plan_splits(const mr::Job& job, const Configuration& settings,
                                    const Plan& plan) {
  const std::vector<InputSplit> files = FileLister(job, settings).list_files();
  const std::uint64_t size = compute_split_size(files, settings);
  const std::int64_t lines =
      settings.get_integer("mapreduce.input.lineinputformat.linespermap", 1, 1);
  std::vector<InputSplit> splits;
  for (const InputSplit& file : files) {
    plan.format.kind == InputFormat::n_lines ? split_by_lines(job, file, lines, splits)
                                             : split_by_size(file, size, splits);
  }
  if (plan.reducer_count == 0)
    std::ranges::stable_sort(splits, std::greater{}, &InputSplit::length);
  for (std::uint64_t index = 0; InputSplit& split : splits) split.index = index++;
  return splits;
}

}  // namespace apps::streaming
