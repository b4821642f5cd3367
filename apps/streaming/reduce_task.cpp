#include "streaming/reduce_task.hpp"

#include "streaming/aggregator.hpp"
#include "streaming/part_writer.hpp"
#include "streaming/sorted_lines.hpp"

namespace apps::streaming {
namespace {

void update_reduce_counters(TaskRunner& runner, std::uint64_t group_count,
                            std::uint64_t input_records, std::uint64_t output_records) {
  mr::Counters& counters = runner.counters();
  counters[{framework_group, "Reduce input groups"}] += group_count;
  counters[{framework_group, "Reduce input records"}] += input_records;
  counters[{framework_group, "Reduce output records"}] += output_records;
}

void copy_pairs(TaskRunner& runner, SortedPairs& pairs, PartWriter& part) {
  ShuffleFormat format(runner.plan());
  std::uint64_t group_count = 0;
  std::uint64_t record_count = 0;
  for (; !pairs.done(); pairs.advance(), ++record_count) {
    if (pairs.is_new_key()) ++group_count;
    part.write(format.decode_pair(pairs));
  }
  update_reduce_counters(runner, group_count, record_count, record_count);
}

void aggregate_pairs(TaskRunner& runner, SortedPairs& pairs, PartWriter& part) {
  ShuffleFormat format(runner.plan());
  std::uint64_t group_count = 0;
  std::uint64_t record_count = 0;
  for (; !pairs.done(); ++group_count) {
    Pair pair = format.decode_pair(pairs);
    Aggregator aggregator(pair.key, runner.plan().max_unique_values);
    do {
      aggregator.add(pair.value);
      ++record_count;
      pairs.advance();
    } while (!pairs.done() && (pair = format.decode_pair(pairs)).key == aggregator.key());
    part.write({aggregator.id(), aggregator.format_result()});
  }
  update_reduce_counters(runner, group_count, record_count, group_count);
}

void run_reducer(TaskRunner& runner, SortedPairs& pairs, PartWriter& part) {
  const Phase& phase = runner.plan().reduce;
  // Hadoop ignores the output and the counters of a reducer that has no input.
  const bool has_input = !pairs.done();
  const auto reopen_pairs = pairs.bookmark();
  bool is_retry = false;
  const bool has_succeeded = runner.run_reduce(pairs.partition(), [&] {
    runner.job().restart_part();
    const auto reopened = std::exchange(is_retry, true) ? reopen_pairs() : nullptr;
    SortedLines input(runner.plan(), reopened ? *reopened : pairs);
    TaskProcess reducer = runner.start_process(*phase.program, [&](std::string_view lines) {
      return has_input ? part.write_lines(lines, phase.output) : 0;
    });
    input.write_to(reducer);
    const std::uint64_t output_records = reducer.finish();
    if (!has_input) runner.counters().clear();
    update_reduce_counters(runner, input.group_count, input.record_count, output_records);
  });
  if (!has_succeeded) runner.job().restart_part();
}

}  // namespace

void run_reduce_task(TaskRunner& runner, SortedPairs& pairs, mr::RowWriter& out) {
  const Plan& plan = runner.plan();
  PartWriter part(plan.output, out);
  if (plan.reduce.program) return run_reducer(runner, pairs, part);
  runner.run_reduce(pairs.partition(), [&] {
    plan.uses_aggregator ? aggregate_pairs(runner, pairs, part) : copy_pairs(runner, pairs, part);
  });
}

}  // namespace apps::streaming
