#include "millrace/runtime/job_report.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <nlohmann/json.hpp>

#include "millrace/runtime/context.hpp"
#include "millrace/runtime/redaction.hpp"
#include "millrace/storage/memory_budget.hpp"
#include "millrace/util/strings.hpp"

namespace millrace {
namespace {

using Json = nlohmann::ordered_json;

std::string dump_json(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

double round_to_microseconds(double seconds) { return std::round(seconds * 1e6) / 1e6; }

/// The sum of `metric` over a rank's stages.
auto sum_over_stages(const RankMetrics& rank, auto metric) {
  std::remove_cvref_t<std::invoke_result_t<decltype(metric), const StageMetrics&>> sum = 0;
  for (const StageMetrics& stage : rank.history.stages) sum += std::invoke(metric, stage);
  return sum;
}

Json format_rank(const RankMetrics& rank) {
  const RankHistory& history = rank.history;
  const double shuffle_seconds = sum_over_stages(
      rank, [](const StageMetrics& stage) { return stage.seconds[get_index(Phase::shuffle)]; });
  return {{"budget_bytes", rank.budget_bytes},
          {"peak_bytes",
           std::ranges::max_element(history.stages, {}, &StageMetrics::peak_bytes)->peak_bytes},
          {"lines", rank.lines},
          {"shuffled_bytes", sum_over_stages(rank, &StageMetrics::reduced_bytes)},
          {"shuffle_seconds", shuffle_seconds},
          {"spilled_bytes", sum_over_stages(rank, &StageMetrics::spilled_bytes)},
          {"host", rank.host},
          {"slot_seconds", history.slot_seconds},
          {"timeline", history.timeline}};
}

/// The metrics of one stage, by rank.
using StageByRank = std::vector<const StageMetrics*>;

Json format_by_rank(const StageByRank& ranks, auto metric) {
  Json values = Json::array();
  for (const StageMetrics* rank : ranks) values.push_back(std::invoke(metric, *rank));
  return values;
}

Json format_hot_keys(const StageByRank& ranks, bool includes_keys) {
  KeyMetrics merged;
  for (const StageMetrics* rank : ranks)
    if (rank->keys.stage != 0) merged.add(rank->keys);
  if (merged.stage == 0) return nullptr;
  Json heaviest = Json::array();
  for (const HotKey& key : merged.heaviest) {
    const auto owner = std::ranges::find_if(ranks, [&](const StageMetrics* rank) {
      return std::ranges::count(rank->keys.heaviest, key.text, &HotKey::text) != 0;
    });
    heaviest.push_back({{"key", includes_keys ? key.text : std::string(redacted_text)},
                        {"weight", key.weight},
                        {"bytes", key.bytes},
                        {"rank", owner - ranks.begin()}});
  }
  constexpr std::array measures{"bytes", "sum", "sum", "rows"};
  return {{"stage", merged.stage},
          {"redacted", !includes_keys},
          {"count", merged.count},
          {"weighed_by", measures.at(static_cast<std::size_t>(merged.weight))},
          {"total_weight", merged.total_weight},
          {"heaviest", heaviest}};
}

Json format_slowest_split(const StageByRank& ranks) {
  const auto slowest = std::ranges::max_element(
      ranks, {}, [](const StageMetrics* rank) { return rank->slowest_split.seconds; });
  const SplitMetrics& split = (*slowest)->slowest_split;
  if (split.file.empty()) return nullptr;
  return {{"file", printable(split.file)},
          {"bytes", split.bytes},
          {"whole_file", split.is_whole_file},
          {"seconds", round_to_microseconds(split.seconds)},
          {"rank", slowest - ranks.begin()}};
}

Json format_stage(const StageByRank& ranks, bool includes_keys) {
  Json seconds = Json::object();
  for (std::size_t phase = 0; phase < phase_count; ++phase) {
    const auto get_seconds = [&](const StageMetrics& rank) {
      return round_to_microseconds(rank.seconds[phase]);
    };
    if (std::ranges::any_of(ranks,
                            [&](const StageMetrics* rank) { return get_seconds(*rank) > 0; }))
      seconds[std::string(phase_names[phase])] = format_by_rank(ranks, get_seconds);
  }
  const auto start = [](const StageMetrics& rank) {
    return round_to_microseconds(rank.start_seconds);
  };
  return {{"first", ranks.front()->first},
          {"last", ranks.front()->last},
          {"keys", format_hot_keys(ranks, includes_keys)},
          {"slowest_split", format_slowest_split(ranks)},
          {"start_seconds", format_by_rank(ranks, start)},
          {"seconds", std::move(seconds)},
          {"input_bytes", format_by_rank(ranks, &StageMetrics::input_bytes)},
          {"mapped_bytes", format_by_rank(ranks, &StageMetrics::mapped_bytes)},
          {"reduced_bytes", format_by_rank(ranks, &StageMetrics::reduced_bytes)},
          {"spilled_bytes", format_by_rank(ranks, &StageMetrics::spilled_bytes)},
          {"peak_bytes", format_by_rank(ranks, &StageMetrics::peak_bytes)}};
}

std::string get_host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

/// Collective: returns the totals on rank 0.
Counters sum_counters(Communicator& communicator, const Counters& partial_sums) {
  using Entries = std::vector<std::pair<Counters::key_type, Counter>>;
  Counters totals;
  for (const Entries& entries : communicator.gather(Entries(std::from_range, partial_sums)))
    for (const auto& [name, count] : entries) totals[name] += count;
  return totals;
}

RankMetrics get_rank_metrics(Context& context) {
  const Counters& counters = context.get_counters();
  const auto lines = counters.find({"input", "lines"});
  return {.host = get_host_name(),
          .budget_bytes = context.get_budget().get_rank_budget(),
          .lines = lines != counters.end() ? lines->second : 0,
          .history = context.get_monitor().get_history()};
}

}  // namespace

std::string Report::json() const {
  Json report{{"format", 1},        {"command", command}, {"ranks", rank_count},
              {"seconds", seconds}, {"notes", notes},     {"table", Json::parse(table.json())}};
  for (const auto& [name, count] : counters)
    report["counters"][name.first][name.second] = to_signed(count);
  for (const RankMetrics& rank : by_rank) report["by_rank"].push_back(format_rank(rank));

  // Each stage is one line, because indentation would put every number on a separate line.
  std::string text = dump_json(report, 2);
  text.replace(text.rfind('\n'), std::string::npos, ",\n  \"stages\": [");
  for (std::size_t entry = 0; entry < by_rank.front().history.stages.size(); ++entry) {
    StageByRank stage;
    for (const RankMetrics& rank : by_rank) stage.push_back(&rank.history.stages.at(entry));
    text += (entry == 0 ? "\n    " : ",\n    ") + dump_json(format_stage(stage, includes_keys), -1);
  }
  return text + "\n  ]\n}\n";
}

std::string Report::summary() const {
  std::string text = std::format("millrace: done in {:.2f} s on {} rank{}", seconds, rank_count,
                                 rank_count == 1 ? "" : "s");
  for (const std::string& note : notes) text += "\n  " + note;
  std::uint64_t spilled = 0;
  for (const RankMetrics& rank : by_rank)
    spilled += sum_over_stages(rank, &StageMetrics::spilled_bytes);
  if (spilled != 0) {
    text += std::format("\n  spilled {} to scratch, with a budget of {} a rank",
                        format_size(spilled), format_size(by_rank.front().budget_bytes));
  }
  const std::string* group = nullptr;
  for (const auto& [name, count] : counters) {
    text += group != nullptr && *group == name.first ? ", " : std::format("\n  {}: ", name.first);
    text += std::format("{} {}", name.second, to_signed(count));
    group = &name.first;
  }
  return text + '\n';
}

Report gather_report(Context& context, const std::vector<std::string>& command_line,
                     std::chrono::steady_clock::time_point start_time) {
  Communicator& communicator = context.get_communicator();
  return {.command = redact_command_line(command_line),
          .rank_count = communicator.size(),
          .counters = sum_counters(communicator, context.get_counters()),
          .by_rank = communicator.gather(get_rank_metrics(context)),
          .seconds =
              std::chrono::duration<double>(std::chrono::steady_clock::now() - start_time).count(),
          .notes = redact_notes(context.get_notes()),
          .table = {},
          .includes_keys = context.get_config().report_keys};
}

}  // namespace millrace
