#include "report/advice.hpp"

#include <algorithm>
#include <optional>

namespace apps::report {
namespace {

constexpr double mebibyte = 1 << 20;
/// In a shorter job, waiting time is dominated by start-up and process scheduling.
constexpr double min_job_seconds = 1;

using OptionalAdvice = std::optional<Advice>;

Html format_rank(const JobMetrics& job, std::size_t rank) {
  const bool has_multiple_nodes = std::ranges::any_of(
      job.hosts, [&](const std::string& host) { return host != job.hosts.front(); });
  return has_multiple_nodes ? html("{} (on {})", rank, format_code(job.hosts[rank]))
                            : html("{}", rank);
}

std::string format_stage_suffix(const JobMetrics& job, const Stage& stage) {
  return job.stages.size() > 1 ? " in s" + stage.get_name().substr(1) : "";
}

/// Returns the stage with the highest `get_cost(stage)`, or null if no cost is positive.
const Stage* find_worst_stage(const JobMetrics& job, auto get_cost) {
  const auto worst = std::ranges::max_element(job.stages, {}, get_cost);
  return worst != job.stages.end() && get_cost(*worst) > 0 ? &*worst : nullptr;
}

/// Returns the maximum minus the mean, or 0 if that difference is insignificant.
double get_excess_bytes(const RankValues& bytes) {
  const double excess = bytes.max() - bytes.mean();
  return excess > 0.3 * bytes.mean() && excess > mebibyte / 4 ? excess : 0;
}

Advice describe_hot_key(const JobMetrics& job, const Stage& stage, const Key& key) {
  const RankValues& reduced = stage.reduced_bytes;
  const Html subject = key.text ? html("The key {}", format_code(*key.text))
                                : html("One key (run with <code>--report-keys</code> to name it)");
  return {
      "A hot key",
      html("{} has {} of records{}. They all go to rank {}, which reduced {:.1f} times the "
           "mean.",
           subject, format_bytes(key.bytes), format_stage_suffix(job, stage),
           format_rank(job, key.rank), divide_or_zero(reduced.values[key.rank], reduced.mean())),
      html("More ranks will not help. Filter the key out if it is a placeholder. Otherwise combine "
           "its values with <code>reduce()</code> instead of <code>group()</code>, join against "
           "a cached table, or add a field to the key to split it.")};
}

OptionalAdvice check_shuffle_balance(const JobMetrics& job) {
  const Stage* const stage = find_worst_stage(
      job, [](const Stage& entry) { return get_excess_bytes(entry.reduced_bytes); });
  if (stage == nullptr && (!job.stages.empty() || get_excess_bytes(job.shuffled_bytes) == 0))
    return std::nullopt;
  const RankValues& reduced = stage != nullptr ? stage->reduced_bytes : job.shuffled_bytes;
  const std::size_t rank = reduced.get_max_rank();
  if (stage != nullptr && stage->keys) {
    // The keys come from one stage, whereas the byte count may be the sum over a loop's stages.
    const double per_stage = reduced.max() / static_cast<double>(stage->last - stage->first + 1);
    for (const Key& key : stage->keys->heaviest)
      if (key.rank == rank && key.bytes > per_stage / 2) return describe_hot_key(job, *stage, key);
  }
  return Advice{
      "A skewed shuffle",
      html("Rank {} reduced {}{}, {:.1f} times the mean.", format_rank(job, rank),
           format_bytes(reduced.max()), stage != nullptr ? format_stage_suffix(job, *stage) : "",
           divide_or_zero(reduced.max(), reduced.mean())),
      html("A key or a partition is never split across ranks. If the job has a "
           "partitioner, use more partitions or balance them.")};
}

OptionalAdvice check_spilling(const JobMetrics& job) {
  const RankValues& spilled = job.spilled_bytes;
  if (spilled.sum() == 0) return std::nullopt;
  const auto count = std::ranges::count_if(spilled.values, [](double bytes) { return bytes > 0; });
  return Advice{"Spilling",
                html("{} of {} spilled {} to scratch, with a memory budget of {} each.", count,
                     format_quantity(job.rank_count, "rank"), format_bytes(spilled.sum()),
                     format_bytes(job.budget_bytes.median())),
                html("A larger <code>--memory</code>, or more nodes, keeps that in memory. If it "
                     "cannot fit, make sure that <code>--scratch</code> is a fast local disk.")};
}

OptionalAdvice check_slow_split(const JobMetrics& job) {
  const Stage* const stage = find_worst_stage(job, [&](const Stage& entry) {
    if (!entry.slowest_split) return 0.0;
    const double delay = entry.slowest_split->seconds - entry.seconds[Phase::map].mean();
    return delay > std::max(0.2 * job.seconds, min_job_seconds / 4) ? delay : 0;
  });
  if (stage == nullptr) return std::nullopt;
  const SlowestSplit& split = *stage->slowest_split;
  const bool is_unsplittable = split.is_whole_file && split.bytes > mebibyte;
  return Advice{
      is_unsplittable ? "One file delays the job" : "One split delays the job",
      html("Rank {} took {} to map {} {} ({}). The ranks mapped for {} on average.",
           format_rank(job, split.rank), format_seconds(split.seconds),
           split.is_whole_file ? "all of" : "a split of", format_code(split.file),
           format_bytes(split.bytes), format_seconds(stage->seconds[Phase::map].mean())),
      is_unsplittable
          ? html("A file that is compressed, or that the job does not split, is read by one rank. "
                 "Decompress it, or split it into several files.")
          : html("A smaller <code>-D millrace.split_bytes=BYTES</code> lets other ranks "
                 "steal part of that work.")};
}

OptionalAdvice check_slow_rank(const JobMetrics& job) {
  const Stage* const stage = find_worst_stage(job, [](const Stage& entry) {
    return entry.input_bytes.min() > 0 ? entry.seconds[Phase::map].median() : 0;
  });
  if (stage == nullptr || stage->seconds[Phase::map].median() < min_job_seconds)
    return std::nullopt;
  RankValues seconds_per_byte = stage->seconds[Phase::map];
  for (std::size_t rank = 0; rank < job.rank_count; ++rank)
    seconds_per_byte.values[rank] /= stage->input_bytes.values[rank];
  if (seconds_per_byte.max() < 3 * seconds_per_byte.median()) return std::nullopt;
  return Advice{"A slow rank",
                html("Rank {} mapped {}/s{}, and the median rank {}/s.",
                     format_rank(job, seconds_per_byte.get_max_rank()),
                     format_bytes(1 / seconds_per_byte.max()), format_stage_suffix(job, *stage),
                     format_bytes(1 / seconds_per_byte.median())),
                html("Unless its input was more expensive to process, it shared a core or had slow "
                     "access to the files. If the same node is always slow, exclude it.")};
}

OptionalAdvice check_idle_ranks(const JobMetrics& job, bool has_known_cause) {
  const RankValues& waiting = job.phase_seconds[Phase::waiting];
  const auto count = static_cast<std::size_t>(std::ranges::count_if(
      waiting.values, [&](double seconds) { return seconds > job.seconds / 2; }));
  if (count == 0 || job.seconds < min_job_seconds) return std::nullopt;
  const Html most_idle_rank = format_rank(job, waiting.get_max_rank());
  const std::string percent = format_percent(waiting.max(), job.seconds);
  return Advice{
      count == 1 ? "An idle rank" : "Idle ranks",
      count == 1
          ? html("Rank {} waited for the others for {} of the job.", most_idle_rank, percent)
          : html("{} of {} waited for most of the job; rank {} for {} of it.", format_count(count),
                 format_quantity(job.rank_count, "rank"), most_idle_rank, percent),
      has_known_cause
          ? html("Remove the cause above. Until then, fewer ranks would be nearly as fast.")
          : html("Fewer ranks would be nearly as fast. The timeline shows which ranks were busy.")};
}

OptionalAdvice check_memory(const JobMetrics& job) {
  constexpr double overhead = 64 * mebibyte;
  const std::size_t rank = job.peak_bytes.get_max_rank();
  const double budget = job.budget_bytes.values[rank];
  if (job.peak_bytes.max() <= budget + overhead) return std::nullopt;
  return Advice{
      "Memory use above the budget",
      html("Rank {} used {}, with a budget of {}.", format_rank(job, rank),
           format_bytes(job.peak_bytes.max()), format_bytes(budget)),
      html("Cached files, which a node's ranks share, and what the job's own code "
           "allocates are not included in the budget. Reserve memory for them on the node.")};
}

OptionalAdvice check_long_phase(const JobMetrics& job, Phase phase, double fraction,
                                std::string title, Html remedy) {
  const double seconds = job.phase_seconds[phase].max();
  if (seconds < std::max(fraction * job.seconds, 5 * min_job_seconds)) return std::nullopt;
  return Advice{std::move(title),
                html("That took {}, or {} of the job.", format_seconds(seconds),
                     format_percent(seconds, job.seconds)),
                std::move(remedy)};
}

}  // namespace

std::vector<Advice> generate_advice(const JobMetrics& job) {
  std::vector<Advice> results;
  const auto add = [&](OptionalAdvice advice) {
    if (advice) results.push_back(std::move(*advice));
  };
  add(check_shuffle_balance(job));
  add(check_slow_split(job));
  add(check_slow_rank(job));
  add(check_long_phase(job, Phase::plan, 0.3, "Slow input listing",
                       html("Fewer and larger files are listed faster.")));
  add(check_idle_ranks(job, !results.empty()));
  add(check_spilling(job));
  add(check_memory(job));
  add(check_long_phase(
      job, Phase::shuffle, 0.5, "A long shuffle",
      html("Shuffle less data: filter first, drop fields that the reducer does not need, or "
           "combine values with <code>reduce()</code>.")));
  add(check_long_phase(
      job, Phase::saving, 0.1, "Costly checkpoints",
      html("A longer <code>--checkpoint-every</code> interval writes fewer checkpoints.")));
  return results;
}

}  // namespace apps::report
