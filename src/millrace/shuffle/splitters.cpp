#include "millrace/shuffle/splitters.hpp"

#include <algorithm>
#include <random>

namespace millrace {
namespace {

constexpr std::size_t max_sample_bytes = 4_MiB;

std::string_view read_key_at(RunReader& reader, const Run& run, std::uint64_t offset) {
  reader.seek(run, offset);
  reader.next();
  return reader.key();
}

Splitter make_splitter(std::string_view key, const Run& run, std::uint64_t offset,
                       const GroupSize& group_size, std::size_t key_limit) {
  if (!group_size && key.size() <= key_limit) return {std::string(key), run.order, offset};
  return {
      std::string(key.substr(0, std::min(group_size ? group_size(key) : key.size(), key_limit))),
      {}};
}

bool is_before(std::string_view key, const Run& run, std::uint64_t offset,
               const Splitter& position) {
  const int order = key.compare(position.key);
  return order != 0 ? order < 0
                    : std::tie(run.order, offset) < std::tie(position.order, position.offset);
}

}  // namespace

std::size_t get_sample_key_limit(std::size_t rank_count) {
  return std::clamp<std::size_t>(1_MiB / rank_count, 1_KiB, 128_KiB);
}

std::vector<Sample> sample_runs(std::span<const Run> runs, std::uint64_t stride,
                                const GroupSize& group_size, std::uint64_t seed,
                                std::size_t key_limit) {
  std::mt19937_64 random(seed);
  std::vector<Sample> samples;
  std::size_t key_bytes = 0;
  RunReader reader;
  for (const Run& run : runs) {
    // The byte range between two sparse index entries is represented by its first record.
    std::uint64_t accumulated_weight = random() % stride;
    for (std::size_t i = 0; i <= run.sparse_index.size(); ++i) {
      const std::uint64_t begin = i == 0 ? run.begin : run.sparse_index[i - 1];
      accumulated_weight += (i < run.sparse_index.size() ? run.sparse_index[i] : run.end) - begin;
      if (accumulated_weight < stride) continue;
      samples.push_back(
          {make_splitter(read_key_at(reader, run, begin), run, begin, group_size, key_limit),
           accumulated_weight - accumulated_weight % stride});
      accumulated_weight %= stride;
      key_bytes += samples.back().position.key.size();
      if (key_bytes <= max_sample_bytes) continue;
      sort_samples(samples);
      samples = thin_samples(samples, samples.size() / 2, random());
      key_bytes /= 2;
      stride *= 2;
    }
  }
  sort_samples(samples);
  return samples;
}

std::uint64_t get_total_weight(std::span<const Sample> samples) {
  std::uint64_t total = 0;
  for (const Sample& sample : samples) total += sample.weight;
  return total;
}

std::vector<Sample> thin_samples(std::span<const Sample> samples, std::size_t count,
                                 std::uint64_t seed) {
  const std::uint64_t stride = get_total_weight(samples) / count + 1;
  std::uint64_t accumulated_weight = std::mt19937_64(seed)() % stride;
  std::vector<Sample> selected;
  for (const Sample& sample : samples) {
    accumulated_weight += sample.weight;
    if (accumulated_weight >= stride)
      selected.push_back({sample.position, accumulated_weight - accumulated_weight % stride});
    accumulated_weight %= stride;
  }
  return selected;
}

void sort_samples(std::vector<Sample>& samples) {
  std::ranges::sort(samples, {}, &Sample::position);
}

std::vector<RangeStart> find_range_starts(std::span<const Sample> samples,
                                          std::uint64_t preceding_weight, std::uint64_t total,
                                          std::size_t range_count) {
  std::vector<RangeStart> starts;
  for (auto group = samples.begin(), end = group; group != samples.end(); group = end) {
    std::uint64_t weight = 0;
    for (; end != samples.end() && end->position == group->position; ++end) weight += end->weight;
    const auto range_index =
        static_cast<std::uint64_t>(Uint128{preceding_weight + weight / 2} * range_count / total);
    if (starts.empty() || starts.back().range_index != range_index)
      starts.push_back({range_index, group->position});
    preceding_weight += weight;
  }
  return starts;
}

std::vector<Splitter> to_splitters(std::vector<RangeStart> starts) {
  std::vector<Splitter> splitters;
  for (std::size_t i = 1; i < starts.size(); ++i)
    if (starts[i].range_index != starts[i - 1].range_index)
      splitters.push_back(std::move(starts[i].position));
  return splitters;
}

std::vector<Splitter> choose_splitters(std::vector<Sample> samples, std::size_t range_count) {
  sort_samples(samples);
  return to_splitters(find_range_starts(samples, 0, get_total_weight(samples), range_count));
}

std::size_t find_range(const Splitter& position, std::span<const Splitter> splitters) {
  return static_cast<std::size_t>(std::ranges::upper_bound(splitters, position) -
                                  splitters.begin());
}

std::vector<std::uint64_t> partition_run(const Run& run, std::span<const Splitter> splitters) {
  std::vector<std::uint64_t> ends;
  std::uint64_t offset = run.begin;
  RunReader reader;
  read_key_at(reader, run, offset);
  for (const Splitter& splitter : splitters) {
    const auto is_before_splitter = [&] {
      return offset < run.end && is_before(reader.key(), run, offset, splitter);
    };
    const auto is_entry_before_splitter = [&](std::uint64_t entry_offset) {
      return is_before(read_key_at(reader, run, entry_offset), run, entry_offset, splitter);
    };
    // The sparse index is searched only if the splitter is beyond its next entry, so that any
    // number of splitters costs at most one scan of the run.
    const auto next_entry = std::ranges::upper_bound(run.sparse_index, offset);
    const std::uint64_t next_entry_offset =
        next_entry == run.sparse_index.end() ? run.end : *next_entry;
    for (; is_before_splitter(); reader.next()) {
      if (offset == next_entry_offset) {
        offset = std::partition_point(next_entry + 1, run.sparse_index.end(),
                                      is_entry_before_splitter)[-1];
        read_key_at(reader, run, offset);
      }
      offset = reader.next_offset();
    }
    ends.push_back(offset);
  }
  ends.push_back(run.end);
  return ends;
}

}  // namespace millrace
