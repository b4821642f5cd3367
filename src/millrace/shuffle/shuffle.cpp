#include "millrace/shuffle/shuffle.hpp"

#include <algorithm>
#include <iterator>
#include <numeric>

#include "millrace/shuffle/merge.hpp"
#include "millrace/shuffle/shuffle_context.hpp"

namespace millrace {
namespace {

template <class T>
std::vector<T> concatenate(std::vector<std::vector<T>> lists) {
  std::vector<T> result;
  for (std::vector<T>& list : lists) std::ranges::move(list, std::back_inserter(result));
  return result;
}

/// The samples are themselves sorted across the ranks, so that no rank has to hold them all.
std::vector<Splitter> compute_splitters(Communicator& communicator, std::span<const Run> runs,
                                        const GroupSize& group_size) {
  const auto range_count = static_cast<std::size_t>(communicator.size());
  const auto seed = static_cast<std::uint64_t>(communicator.rank());
  const std::uint64_t stride =
      communicator.all_reduce_sum(get_total_size(runs)) / (range_count * samples_per_rank) + 1;
  std::vector<Sample> samples =
      sample_runs(runs, stride, group_size, seed, get_sample_key_limit(range_count));

  auto coarse_samples =
      concatenate(communicator.gather(thin_samples(samples, coarse_samples_per_rank, seed)));
  const auto owners = communicator.from_root(
      [&] { return choose_splitters(std::move(coarse_samples), range_count); });
  std::vector<std::vector<Sample>> by_owner(range_count);
  for (Sample& sample : samples) {
    // Equal samples have one owner, which would otherwise receive every rank's duplicates.
    std::vector<Sample>& owned = by_owner[find_range(sample.position, owners)];
    if (!owned.empty() && owned.back().position == sample.position) {
      owned.back().weight += sample.weight;
    } else {
      owned.push_back(std::move(sample));
    }
  }
  samples = concatenate(communicator.all_to_all(by_owner));
  sort_samples(samples);

  const std::vector<std::uint64_t> weights = communicator.all_gather(get_total_weight(samples));
  const std::uint64_t preceding_weight =
      std::reduce(weights.begin(), weights.begin() + communicator.rank());
  const std::uint64_t total = std::reduce(weights.begin(), weights.end());
  auto starts = concatenate(
      communicator.gather(find_range_starts(samples, preceding_weight, total, range_count)));
  return communicator.from_root([&] { return to_splitters(std::move(starts)); });
}

/// Merges runs if the exchange would otherwise produce too many small slices.
std::vector<Run> merge_excess_runs(ShuffleContext& shuffle_context, std::vector<Run> runs,
                                   std::size_t rank_count) {
  const std::size_t max_run_count = 2 * shuffle_context.get_fan_in() / rank_count + 1;
  if (runs.size() <= max_run_count) return runs;
  std::vector<std::vector<Run>> run_groups;
  const auto get_split_range = [](const Run& run) {
    return std::pair(run.order.first_split, run.order.attempt);
  };
  for (Run& run : runs) {
    if (run_groups.empty() || get_split_range(run_groups.back().front()) != get_split_range(run))
      run_groups.emplace_back();
    run_groups.back().push_back(std::move(run));
  }
  RunWriter writer(shuffle_context);
  for (std::vector<Run>& group : run_groups)
    merge_down(shuffle_context, writer, group, (max_run_count - 1) / run_groups.size() + 1);
  return concatenate(std::move(run_groups));
}

/// Appends the slices of `runs` for each rank to `slices`.
void partition_runs(ShuffleContext& shuffle_context, std::span<const Run> runs,
                    std::span<const Splitter> splitters, std::span<std::vector<Run>> slices) {
  for (const Run& run : runs) {
    std::uint64_t begin = run.begin;
    for (std::size_t rank = 0; const std::uint64_t end : partition_run(run, splitters)) {
      if (begin != end) slices[rank].push_back({run.order, run.spill_buffer, begin, end, {}});
      begin = end;
      ++rank;
    }
    shuffle_context.poll();
  }
}

/// Moves the next bytes of `slices`, which are in reverse order, to `destination`.
void consume_bytes(std::vector<Run>& slices, std::span<char> destination) {
  while (!destination.empty()) {
    Run& slice = slices.back();
    const std::size_t count = std::min<std::uint64_t>(destination.size(), slice.size());
    slice.spill_buffer->read(slice.begin, destination.first(count));
    slice.spill_buffer->release(slice.begin, slice.begin + count);
    slice.begin += count;
    destination = destination.subspan(count);
    if (slice.size() == 0) slices.pop_back();
  }
}

struct SliceHeader {
  RunOrder order;
  std::uint64_t size = 0;
};

/// Sends `slices[r]` to rank r and returns the received slices, in one SpillBuffer per sender.
std::vector<Run> exchange_slices(Communicator& communicator, SpillBufferPool& spill_pool,
                                 std::vector<std::vector<Run>> slices) {
  std::vector<std::vector<SliceHeader>> headers;
  std::vector<std::uint64_t> sizes;
  for (std::vector<Run>& outgoing : slices) {
    headers.emplace_back();
    for (const Run& slice : outgoing) headers.back().push_back({slice.order, slice.size()});
    sizes.push_back(get_total_size(outgoing));
    std::ranges::reverse(outgoing);
  }

  std::vector<Run> received;
  std::vector<std::shared_ptr<SpillBuffer>> receive_buffers;
  for (const auto& incoming : communicator.all_to_all(headers)) {
    receive_buffers.push_back(std::make_shared<SpillBuffer>(spill_pool));
    std::uint64_t end = 0;
    for (const auto& [order, size] : incoming) {
      end += size;
      received.push_back({order, receive_buffers.back(), end - size, end, {}});
    }
  }
  communicator.exchange(
      sizes,
      [&](std::size_t rank, std::span<char> destination) {
        consume_bytes(slices[rank], destination);
      },
      [&](std::size_t rank, std::string_view bytes) { receive_buffers[rank]->append(bytes); });
  for (const auto& spill_buffer : receive_buffers) spill_buffer->seal();
  return received;
}

}  // namespace

std::vector<Run> shuffle(Communicator& communicator, ShuffleContext& shuffle_context,
                         std::vector<Run> runs, const GroupSize& group_size,
                         const AdjustRanges& adjust_ranges) {
  const auto rank_count = static_cast<std::size_t>(communicator.size());
  if (rank_count > 1) {
    runs = merge_excess_runs(shuffle_context, std::move(runs), rank_count);
    std::vector<Splitter> splitters = compute_splitters(communicator, runs, group_size);
    auto slices =
        adjust_ranges ? adjust_ranges(runs, splitters) : std::vector<std::vector<Run>>(rank_count);
    partition_runs(shuffle_context, runs, splitters, slices);
    runs = std::exchange(slices[static_cast<std::size_t>(communicator.rank())], {});
    std::ranges::move(exchange_slices(communicator, shuffle_context.spill_pool, std::move(slices)),
                      std::back_inserter(runs));
  }
  std::ranges::sort(runs, {}, &Run::order);
  return runs;
}

}  // namespace millrace
