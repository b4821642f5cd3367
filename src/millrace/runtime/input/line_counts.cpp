#include "millrace/runtime/input/line_counts.hpp"

#include <algorithm>
#include <tuple>

#include "millrace/runtime/input/input_set.hpp"
#include "millrace/runtime/task_scheduler.hpp"

namespace millrace {

PrecedingLineCounts count_preceding_lines(Communicator& communicator, const InputSet& input) {
  // A split's number, whether it starts its file, and its line count.
  std::vector<std::tuple<std::uint64_t, bool, std::uint64_t>> split_counts;
  input.for_each_split(TaskScheduler(communicator), Splitting::by_size, [&](SplitReader& reader) {
    if (reader.split.end == reader.split.file.size || reader.split.file.format_id != 0) return;
    reader.open_lines();
    while (reader.read_block() != nullptr) continue;
    split_counts.emplace_back(reader.split.number, reader.split.begin == 0, reader.line_count);
  });
  const auto counts_by_rank = communicator.gather(split_counts);
  return communicator.from_root([&] {
    split_counts.clear();
    for (const auto& rank_counts : counts_by_rank) split_counts.append_range(rank_counts);
    std::ranges::sort(split_counts);
    PrecedingLineCounts totals;
    for (const auto& [number, starts_file, line_count] : split_counts)
      totals.emplace_back(number + 1, line_count + (starts_file ? 0 : totals.back().second));
    return totals;
  });
}

std::uint64_t get_preceding_line_count(const PrecedingLineCounts& counts, const Split& split) {
  const auto entry = std::ranges::lower_bound(counts, std::pair(split.number, std::uint64_t{0}));
  return entry != counts.end() && entry->first == split.number ? entry->second : 0;
}

}  // namespace millrace
