// Executes map tasks: the mapper, the optional combiner, and the transfer to the shuffle.
#pragma once

#include <cstdint>
#include <string_view>

#include "streaming/record_reader.hpp"
#include "streaming/shuffle_format.hpp"
#include "streaming/task_runner.hpp"

namespace apps::streaming {

/// Runs a rank's map tasks.
class MapTasks {
 public:
  /// Borrows `runner`.
  explicit MapTasks(TaskRunner& runner);

  /// For a map-only job: runs the task and writes the part file of `split`.
  void write_part(const InputSplit& split, mr::RowWriter& out);

  /// Runs the task and, if it succeeds, calls emit(ShuffleKey, value) for each output pair.
  void emit_pairs(const InputSplit& split, auto& emit) {
    if (!plan_.map.program && !plan_.combiner) {
      runner_.run_map(
          split, [&] { copy_records(split, [&](Pair pair) { emit_partitioned(pair, emit); }); });
    } else if (run_and_stage(split)) {
      staged_.for_each([&](const StagedLines& staged) { emit_staged(staged, emit); });
    }
  }

 private:
  /// A batch of a command's output. `partition` is significant only for a combiner's output.
  struct StagedLines {
    std::uint32_t partition = 0;
    std::string_view lines;
  };

  void emit_partitioned(Pair pair, auto& emit) {
    format_.emit_pair(plan_.partitioner(pair.key), pair, emit);
  }

  [[gnu::flatten]] void emit_staged(StagedLines staged, auto& emit) {
    const bool is_combined = plan_.combiner.has_value();
    parser_.for_each_pair(
        staged.lines, (is_combined ? plan_.reduce : plan_.map).output, [&](Pair pair) {
          format_.emit_pair(is_combined ? staged.partition : plan_.partitioner(pair.key), pair,
                            emit);
        });
  }

  bool run_and_stage(const InputSplit& split);
  std::size_t add_staged(std::uint32_t partition, std::string_view lines);
  void run_combiner(SortedPairs& pairs);
  void run_mapper(const InputSplit& split, const TaskProcess::OutputCallback& on_output);
  std::uint64_t write_mapper_input(TaskProcess& mapper);
  void copy_records(const InputSplit& split, const std::function<void(Pair)>& on_output);
  std::string_view format_mapper_input();
  void update_counters(const InputSplit& split, std::uint64_t input_records,
                       std::uint64_t output_records, std::uint64_t output_bytes);

  TaskRunner& runner_;
  const Plan& plan_;
  RecordReader records_;
  ShuffleFormat format_;
  KeyValueParser parser_;
  mr::Buffer lines_;
  mr::Spool<StagedLines> staged_;
};

}  // namespace apps::streaming
