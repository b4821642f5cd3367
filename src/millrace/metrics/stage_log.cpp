#include "millrace/metrics/stage_log.hpp"

#include <algorithm>
#include <utility>

namespace millrace {
namespace {

constexpr std::size_t unmerged_stage_count = 2;

}  // namespace

void KeyMetrics::add(const KeyMetrics& other) {
  const bool is_first = std::exchange(stage, other.stage) == 0;
  weight = other.weight;
  count += other.count;
  total_weight += other.total_weight;
  heaviest.insert(heaviest.end(), other.heaviest.begin(), other.heaviest.end());
  if (!is_first) merge_hot_keys(heaviest);
}

void StageMetrics::merge_from(StageMetrics&& later) {
  last = later.last;
  for (std::size_t phase = 0; phase < phase_count; ++phase) seconds[phase] += later.seconds[phase];
  input_bytes += later.input_bytes;
  mapped_bytes += later.mapped_bytes;
  reduced_bytes += later.reduced_bytes;
  spilled_bytes += later.spilled_bytes;
  peak_bytes = std::max(peak_bytes, later.peak_bytes);
  if (keys.stage == 0) keys = std::move(later.keys);
  if (later.slowest_split.seconds > slowest_split.seconds)
    slowest_split = std::move(later.slowest_split);
}

void StageLog::begin_next(double start_seconds) {
  const std::uint64_t number = current().last + 1;
  if (entries_.size() > unmerged_stage_count + 1) {
    StageMetrics& previous = entries_[entries_.size() - 2];
    if (previous.last - previous.first + 1 < stages_per_entry_) {
      previous.merge_from(std::move(current()));
      entries_.pop_back();
    }
  }
  if (entries_.size() == max_entries_) {
    std::size_t size = unmerged_stage_count;
    for (std::size_t i = unmerged_stage_count; i < max_entries_; i += 2) {
      entries_[i].merge_from(std::move(entries_[i + 1]));
      std::swap(entries_[size++], entries_[i]);
    }
    entries_.resize(size);
    stages_per_entry_ *= 2;
  }
  entries_.push_back({.first = number, .last = number, .start_seconds = start_seconds});
}

}  // namespace millrace
