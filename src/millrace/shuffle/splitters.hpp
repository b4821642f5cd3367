// Sample-based selection of the key range that each rank reduces. No function here communicates.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/shuffle/run.hpp"

namespace millrace {

/// Returns the size of the key prefix that identifies a group or partition. Keys with an equal
/// prefix go to the same rank. If the function is empty, even equal keys may go to different ranks.
using GroupSize = std::function<std::size_t(std::string_view key)>;

/// A position in the total order of all records. `order` and `offset` are 0 unless it separates
/// equal keys.
struct Splitter {
  std::string key;
  RunOrder order;
  std::uint64_t offset = 0;

  auto operator<=>(const Splitter&) const = default;
};

struct Sample {
  Splitter position;
  /// The number of bytes that the sample represents.
  std::uint64_t weight = 0;
};

/// The number of samples per key range. With 10,000 ranges, it keeps the largest within 1.2 times
/// the mean.
inline constexpr std::uint64_t samples_per_rank = 1024;
/// The number of samples that each rank sends to rank 0, which uses them only to partition the
/// sorting of all samples.
inline constexpr std::size_t coarse_samples_per_rank = 4;

/// The size to which sampled keys are truncated among `rank_count` ranks. It bounds the total size
/// of the splitters; a truncated splitter still splits no group.
std::size_t get_sample_key_limit(std::size_t rank_count);

/// Returns about one sample per `stride` bytes of `runs`, sorted; fewer if the keys are very long.
std::vector<Sample> sample_runs(std::span<const Run> runs, std::uint64_t stride,
                                const GroupSize& group_size, std::uint64_t seed,
                                std::size_t key_limit = get_sample_key_limit(1));

std::uint64_t get_total_weight(std::span<const Sample> samples);

/// Returns about `count` of the sorted `samples`, evenly spaced by weight.
std::vector<Sample> thin_samples(std::span<const Sample> samples, std::size_t count,
                                 std::uint64_t seed);

void sort_samples(std::vector<Sample>& samples);

/// The first position of the key range `range_index`.
struct RangeStart {
  std::uint64_t range_index = 0;
  Splitter position;
};

/// Divides `total` weight into `range_count` equal ranges, and returns those that start among the
/// sorted `samples`. `preceding_weight` is the weight of all earlier samples. Equal positions are
/// never separated, so a range may have no start.
std::vector<RangeStart> find_range_starts(std::span<const Sample> samples,
                                          std::uint64_t preceding_weight, std::uint64_t total,
                                          std::size_t range_count);

/// Returns the splitters for the concatenated results of find_range_starts(). Rank r receives the
/// records from splitter r - 1 up to splitter r, so rank 0 always receives the first record.
std::vector<Splitter> to_splitters(std::vector<RangeStart> starts);

/// Returns the splitters that divide `samples` into `range_count` ranges of equal weight.
std::vector<Splitter> choose_splitters(std::vector<Sample> samples, std::size_t range_count);

std::size_t find_range(const Splitter& position, std::span<const Splitter> splitters);

/// Returns the end offset of each key range in `run.spill_buffer`: one more offset than there are
/// `splitters`.
std::vector<std::uint64_t> partition_run(const Run& run, std::span<const Splitter> splitters);

}  // namespace millrace
