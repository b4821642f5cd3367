// Plans the input splits of the map tasks as Hadoop's FileInputFormat does.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "streaming/plan.hpp"

namespace apps::streaming {

/// A map task's input: the records whose first byte is in (start, start + length].
struct InputSplit {
  std::uint64_t index = 0;
  std::string path;
  std::uint64_t file_size = 0;
  std::uint64_t start = 0;
  std::uint64_t length = 0;
  /// Whether the split also includes the record at offset 0.
  bool is_first = false;
  mr::FileVersion file_version{};
};

/// Throws if the split's file differs from the plan, unless it was only appended to.
void verify_input_file(const InputSplit& split);

/// Lists the `-input` files and splits them as Hadoop's `mapred` API does. The splits are in input
/// order or, for a map-only job, in descending order of length.
std::vector<InputSplit> plan_splits(const mr::Job& job, const Configuration& settings,
                                    const Plan& plan);

}  // namespace apps::streaming
