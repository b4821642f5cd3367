#include "streaming/map_task.hpp"

#include "streaming/part_writer.hpp"
#include "streaming/sorted_lines.hpp"

namespace apps::streaming {

MapTasks::MapTasks(TaskRunner& runner)
    : runner_(runner),
      plan_(runner.plan()),
      records_(plan_.format),
      format_(plan_),
      staged_(runner.job().spool<StagedLines>()) {}

void MapTasks::write_part(const InputSplit& split, mr::RowWriter& out) {
  PartWriter part(plan_.output, out);
  const bool has_succeeded = runner_.run_map(split, [&] {
    runner_.job().restart_part();
    if (!plan_.map.program) return copy_records(split, [&](Pair pair) { part.write(pair); });
    run_mapper(split,
               [&](std::string_view lines) { return part.write_lines(lines, plan_.map.output); });
  });
  if (!has_succeeded) runner_.job().restart_part();
}

/// Runs the task and stores the output of its last command in `staged_`, so that a failed attempt
/// emits nothing. Returns whether the task succeeded.
bool MapTasks::run_and_stage(const InputSplit& split) {
  return runner_.run_map(split, [&] {
    staged_.clear();
    if (!plan_.combiner)
      return run_mapper(split, [&](std::string_view lines) { return add_staged(0, lines); });

    auto sorter = runner_.job().sorter<ShuffleKey, std::string_view>();
    const auto add = [&](const ShuffleKey& key, std::string_view value) { sorter.add(key, value); };
    const auto sort = [&](Pair pair) { emit_partitioned(pair, add); };
    if (plan_.map.program) {
      run_mapper(split, [&](std::string_view lines) {
        return parser_.for_each_pair(lines, plan_.map.output, sort);
      });
    } else {
      copy_records(split, sort);
    }
    SortedPairs pairs = std::move(sorter).finish();
    run_combiner(pairs);
  });
}

std::size_t MapTasks::add_staged(std::uint32_t partition, std::string_view lines) {
  staged_.add({partition, lines});
  return parser_.count_lines(lines);
}

/// As in Hadoop, a combiner's output stays in the partition of its input, regardless of its keys.
void MapTasks::run_combiner(SortedPairs& pairs) {
  SortedLines input(plan_, pairs);
  std::uint64_t output_records = 0;
  while (!pairs.done()) {
    const std::uint32_t partition = pairs.key().partition;
    TaskProcess combiner = runner_.start_process(
        *plan_.combiner, [&](std::string_view lines) { return add_staged(partition, lines); });
    input.write_to(combiner);
    output_records += combiner.finish();
  }
  runner_.counters()[{framework_group, "Combine input records"}] += input.record_count;
  runner_.counters()[{framework_group, "Combine output records"}] += output_records;
}

void MapTasks::run_mapper(const InputSplit& split, const TaskProcess::OutputCallback& on_output) {
  records_.open(split);
  std::uint64_t output_bytes = 0;
  TaskProcess mapper = runner_.start_process(*plan_.map.program, [&](std::string_view lines) {
    output_bytes += lines.size();
    return on_output(lines);
  });
  const std::uint64_t input_records = write_mapper_input(mapper);
  const std::uint64_t output_records = mapper.finish();
  verify_input_file(split);
  update_counters(split, input_records, output_records, output_bytes);
}

/// Returns the number of records read. Batches are spliced from the file until the first one that
/// needs conversion, and copied from then on: on some kernels, mixing splice() and write() on one
/// pipe can overwrite the file's page cache.
std::uint64_t MapTasks::write_mapper_input(TaskProcess& mapper) {
  constexpr std::size_t min_splice_bytes = 256 * 1024;
  bool is_zero_copy = !plan_.format.sends_keys && !plan_.map.input.is_key_only;
  std::uint64_t input_records = 0;
  InputRange pending_range;
  while (records_.read_batch()) {
    input_records += records_.size();
    const auto file_range = is_zero_copy ? records_.get_file_range() : std::nullopt;
    is_zero_copy = file_range.has_value();
    if (file_range) {
      if (pending_range.size == 0)
        pending_range = {.file = file_range->file, .offset = file_range->offset};
      pending_range.size += file_range->size;
      if (pending_range.size < min_splice_bytes) continue;
    }
    if (!mapper.write(std::exchange(pending_range, {}))) break;
    if (!file_range && !mapper.write(InputRange::from_memory(format_mapper_input()))) break;
    runner_.job().poll();
  }
  mapper.write(pending_range);
  return input_records;
}

/// The identity mapper.
void MapTasks::copy_records(const InputSplit& split, const std::function<void(Pair)>& on_output) {
  std::uint64_t input_records = 0;
  std::uint64_t bytes = 0;
  for (records_.open(split); records_.read_batch(); runner_.job().poll()) {
    input_records += records_.size();
    for (std::size_t i = 0; i < records_.size(); ++i) {
      const Pair pair = records_[i];
      bytes += pair.key.size() + pair.value.size() + 2;
      on_output(pair);
    }
  }
  verify_input_file(split);
  update_counters(split, input_records, input_records, bytes);
}

/// Returns the current batch of records in the mapper's input format.
std::string_view MapTasks::format_mapper_input() {
  const Framing& framing = plan_.map.input;
  if (!plan_.format.sends_keys) {
    if (framing.is_key_only) return {};
    if (const auto lines = records_.get_raw_lines()) return *lines;
  }
  lines_.clear();
  for (std::size_t i = 0; i < records_.size(); ++i) {
    plan_.format.sends_keys ? framing.append_pair(lines_, records_[i])
                            : lines_.append(records_[i].value);
    lines_.push_back('\n');
  }
  return lines_.view();
}

void MapTasks::update_counters(const InputSplit& split, std::uint64_t input_records,
                               std::uint64_t output_records, std::uint64_t output_bytes) {
  mr::Counters& counters = runner_.counters();
  counters[{"input", "files"}] += split.is_first ? 1 : 0;
  counters[{"input", "bytes"}] += split.length;
  counters[{"input", "lines"}] += input_records;
  counters[{framework_group, "Map input records"}] += input_records;
  counters[{framework_group, "Map output records"}] += output_records;
  counters[{framework_group, "Map output bytes"}] += output_bytes;
}

}  // namespace apps::streaming
