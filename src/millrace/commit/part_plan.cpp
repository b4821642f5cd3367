#include "millrace/commit/part_plan.hpp"

#include <algorithm>
#include <numeric>

#include "millrace/util/bytes.hpp"
#include "millrace/util/error.hpp"

namespace millrace {

std::vector<std::uint64_t> choose_part_ends(std::span<const FileFragment> fragments,
                                            std::size_t part_count) {
  std::vector<std::uint64_t> row_ends(fragments.empty() ? 1 : 0);
  std::uint64_t total_size = 0;
  for (const FileFragment& fragment : fragments) {
    for (const std::uint64_t end : fragment.row_ends) row_ends.push_back(total_size + end);
    row_ends.push_back(total_size += fragment.size);
  }

  std::vector<std::uint64_t> ends;
  for (std::size_t part = 1; part <= part_count; ++part) {
    const auto ideal_end = static_cast<std::uint64_t>(Uint128{total_size} * part / part_count);
    auto end = std::ranges::lower_bound(row_ends, ideal_end);
    if (end != row_ends.begin() && ideal_end - end[-1] < *end - ideal_end) --end;
    ends.push_back(*end);
  }
  return ends;
}

std::vector<std::uint64_t> get_partition_ends(std::span<const FileFragment> fragments,
                                              std::size_t partition_count) {
  std::vector<std::uint64_t> ends(partition_count);
  for (const FileFragment& fragment : fragments)
    ends.at(std::max<std::uint64_t>(fragment.order.first_split, 1) - 1) += fragment.size;
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  return ends;
}

std::vector<std::uint64_t> get_fragment_ends(std::span<const FileFragment> fragments) {
  if (fragments.empty() || fragments.size() > max_parts)
    return choose_part_ends(fragments, std::clamp<std::size_t>(fragments.size(), 1, max_parts));
  std::vector<std::uint64_t> ends;
  for (const FileFragment& fragment : fragments)
    ends.push_back((ends.empty() ? 0 : ends.back()) + fragment.size);
  return ends;
}

}  // namespace millrace
