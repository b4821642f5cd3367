#include "streaming/streaming_command.hpp"

#include <filesystem>
#include <format>
#include <numeric>

#include "streaming/flags.hpp"
#include "streaming/input_glob.hpp"
#include "streaming/map_task.hpp"
#include "streaming/reduce_task.hpp"

namespace apps::streaming {
namespace {

std::string make_file_uri(const std::string& path) {
  return "file:" + std::filesystem::absolute(resolve_uri(path)).lexically_normal().string();
}

/// Adds the settings that Hadoop derives from the flags.
void set_derived_properties(const mr::Arguments& arguments, Configuration& settings) {
  std::vector<std::string> inputs;
  for (const std::string& list : arguments.values("-input"))
    for (const std::string& entry : split_path_list(list)) inputs.push_back(make_file_uri(entry));
  settings.set("mapreduce.input.fileinputformat.inputdir", mr::join_strings(inputs, ","));
  const std::string output = make_file_uri(*get_first_value(arguments, "-output"));
  settings.set("mapreduce.output.fileoutputformat.outputdir", output);
  // Derived from the output path rather than the time, so that a resumed job keeps its ID.
  const std::size_t hash = std::hash<std::string>()(output);
  settings.set("mapreduce.job.id",
               std::format("job_{}_0001", 1'000'000'000'000 + hash % 1'000'000'000'000));
}

void run_tasks(TaskRunner& runner, const std::vector<InputSplit>& splits) {
  const mr::Job& job = runner.job();
  const Plan& plan = runner.plan();
  MapTasks map_tasks(runner);
  // A flow copies its source's splits, and indices are cheaper to copy.
  std::vector<std::uint32_t> split_indices(splits.size());
  std::iota(split_indices.begin(), split_indices.end(), 0);
  // Empty, since the fingerprint already covers the input files, the scripts and the flags.
  const std::string version;
  const auto tasks = job.source(
      split_indices, [&](std::uint32_t index, auto& emit) { emit(splits[index]); }, version);
  if (plan.reducer_count == 0) {
    const auto write_part = [&](const InputSplit& split, mr::RowWriter& out) {
      map_tasks.write_part(split, out);
    };
    return job.write_parts(tasks.map(write_part), splits.size(), plan.parts);
  }
  const auto parts =
      tasks
          .map<ShuffleKey, std::string_view>(
              [&](const InputSplit& split, auto& emit) { map_tasks.emit_pairs(split, emit); })
          .partition_by(plan.reducer_count, [](const ShuffleKey& key) { return key.partition; })
          .each_partition(
              [&](SortedPairs& pairs, mr::RowWriter& out) { run_reduce_task(runner, pairs, out); });
  job.write_parts(parts, plan.reducer_count, plan.parts);
}

void run_streaming(mr::Job& job) {
  const mr::Arguments& arguments = job.arguments();
  Configuration settings(job);
  Plan plan(arguments, settings);
  for (const std::string flag : {"-mapdebug", "-reducedebug"})
    if (arguments.has(flag))
      job.warn(flag +
               " is ignored; a failure message includes the end of the command's standard error");
  SymlinkMap links = ship_files(job, settings, plan);
  const auto splits = job.from_root([&] { return plan_splits(job, settings, plan); });
  set_derived_properties(arguments, settings);
  settings.set("mapreduce.job.maps", std::to_string(splits.size()));
  if (arguments.has("-verbose"))
    for (const auto& [key, value] : settings.get_all()) job.note(std::format("{}={}", key, value));

  TaskRunner runner(job, settings, plan, std::move(links));
  runner.set_map_count(splits.size());
  run_tasks(runner, splits);
  runner.check_failures();
}

}  // namespace
}  // namespace apps::streaming

millrace::Command apps::streaming_command() {
  return {.name = "streaming",
          .summary = "Run a Hadoop Streaming job",
          .example = {},
          .options = {},
          .body = streaming::run_streaming,
          .parse = streaming::parse_flags};
}
