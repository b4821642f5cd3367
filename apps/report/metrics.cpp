#include "report/metrics.hpp"

#include <algorithm>
#include <charconv>
#include <format>
#include <millrace/os/file.hpp>
#include <millrace/runtime/job_config.hpp>
#include <millrace/util/error.hpp>
#include <nlohmann/json.hpp>
#include <numeric>

namespace apps::report {
namespace {

using Json = nlohmann::json;
using millrace::Error;

double read_number(const Json& json) {
  const double number = json;
  if (number < 0 || number > 1e18) throw Error(std::format("{} is out of range", number));
  return number;
}

std::size_t read_integer(const Json& json) { return static_cast<std::size_t>(read_number(json)); }

const Json& check_rank_list(std::size_t rank_count, const Json& list) {
  if (!list.is_array() || list.size() != rank_count || rank_count == 0)
    throw Error("an array does not have one entry for each rank");
  return list;
}

RankValues read_rank_values(const Json& stage, std::string_view name, std::size_t rank_count) {
  RankValues column;
  for (const Json& entry : check_rank_list(rank_count, stage.at(name)))
    column.values.push_back(read_number(entry));
  return column;
}

std::size_t read_rank(const Json& object, std::size_t rank_count) {
  const std::size_t rank = read_integer(object.at("rank"));
  if (rank >= rank_count)
    throw Error(std::format("rank {} is out of range for {} ranks", rank, rank_count));
  return rank;
}

PhaseSeconds make_zero_seconds(std::size_t rank_count) {
  PhaseSeconds seconds;
  seconds.by_phase.fill({std::vector<double>(rank_count)});
  return seconds;
}

Keys read_keys(const Json& json, std::size_t rank_count, bool includes_legacy_keys) {
  Keys keys{.stage = read_integer(json.at("stage")),
            .weight_unit = json.at("weighed_by"),
            .count = json.at("count"),
            .total_weight = json.at("total_weight"),
            .heaviest = {}};
  const bool is_redacted = json.value("redacted", !includes_legacy_keys);
  for (const Json& key : json.at("heaviest")) {
    keys.heaviest.push_back(
        {is_redacted ? std::nullopt : std::optional(key.at("key").get<std::string>()),
         key.at("weight"), read_number(key.at("bytes")), read_rank(key, rank_count)});
  }
  return keys;
}

Stage read_stage(const Json& json, std::size_t rank_count, bool includes_legacy_keys) {
  Stage stage{.first = read_integer(json.at("first")),
              .last = read_integer(json.at("last")),
              .start_seconds = read_rank_values(json, "start_seconds", rank_count).median(),
              .seconds = make_zero_seconds(rank_count),
              .input_bytes = read_rank_values(json, "input_bytes", rank_count),
              .mapped_bytes = read_rank_values(json, "mapped_bytes", rank_count),
              .reduced_bytes = read_rank_values(json, "reduced_bytes", rank_count),
              .spilled_bytes = read_rank_values(json, "spilled_bytes", rank_count),
              .peak_bytes = read_rank_values(json, "peak_bytes", rank_count),
              .keys = {},
              .slowest_split = {}};
  for (std::size_t phase = 0; phase < phase_count; ++phase) {
    if (const auto name = millrace::phase_names[phase]; json.at("seconds").contains(name))
      stage.seconds.by_phase[phase] = read_rank_values(json.at("seconds"), name, rank_count);
  }
  if (const Json& keys = json.at("keys"); !keys.is_null())
    stage.keys = read_keys(keys, rank_count, includes_legacy_keys);
  if (const Json& split = json.at("slowest_split"); !split.is_null()) {
    stage.slowest_split = {split.at("file"), read_number(split.at("bytes")), split.at("whole_file"),
                           read_number(split.at("seconds")), read_rank(split, rank_count)};
  }
  return stage;
}

std::vector<Span> read_timeline(const std::string& letters, double slot_seconds) {
  std::vector<Span> spans;
  double slots = 0;
  for (const char *next = letters.data(), *end = next + letters.size(); next != end; ++next) {
    std::uint32_t count = 1;
    next = std::from_chars(next, end, count).ptr;
    const std::size_t phase = millrace::phase_letters.find(*next);
    if (phase == std::string_view::npos) throw Error("a timeline contains an invalid phase code");
    slots += count;
    spans.push_back({static_cast<Phase>(phase), slots * slot_seconds});
  }
  return spans;
}

void read_stages_and_timelines(const Json& json, JobMetrics& job, bool includes_legacy_keys) {
  for (const Json& rank : json.at("by_rank")) {
    job.hosts.push_back(rank.at("host"));
    job.timelines.push_back(
        read_timeline(rank.at("timeline"), read_number(rank.at("slot_seconds"))));
  }
  job.phase_seconds = make_zero_seconds(job.rank_count);
  for (const Json& entry : json.at("stages")) {
    const Stage& stage =
        job.stages.emplace_back(read_stage(entry, job.rank_count, includes_legacy_keys));
    for (std::size_t phase = 0; phase < phase_count; ++phase) {
      std::vector<double>& sums = job.phase_seconds.by_phase[phase].values;
      std::ranges::transform(sums, stage.seconds.by_phase[phase].values, sums.begin(), std::plus{});
    }
  }
  if (job.stages.empty()) throw Error("it has no stages");
}

JobMetrics read_job(const Json& json, bool includes_legacy_keys) {
  if (const std::size_t format = read_integer(json.at("format")); format != 1)
    throw Error(std::format("it has format {}, but only format 1 is supported", format));
  JobMetrics job;
  job.command = millrace::redact_command_line(json.at("command").get<std::vector<std::string>>());
  job.rank_count = read_integer(json.at("ranks"));
  job.seconds = std::max(read_number(json.at("seconds")), 1e-6);
  job.notes = millrace::redact_notes(json.at("notes").get<std::vector<std::string>>());
  for (const auto& group : json.at("counters").items()) {
    for (const auto& counter : group.value().items())
      job.counters.push_back({group.key(), counter.key(), counter.value()});
  }
  const Json& by_rank = check_rank_list(job.rank_count, json.at("by_rank"));
  const auto collect_by_rank = [&](std::string_view name) {
    RankValues column;
    for (const Json& rank : by_rank) column.values.push_back(read_number(rank.at(name)));
    return column;
  };
  job.budget_bytes = collect_by_rank("budget_bytes");
  job.peak_bytes = collect_by_rank("peak_bytes");
  job.lines = collect_by_rank("lines");
  job.shuffled_bytes = collect_by_rank("shuffled_bytes");
  job.spilled_bytes = collect_by_rank("spilled_bytes");
  job.phase_seconds = make_zero_seconds(job.rank_count);
  job.phase_seconds.by_phase[get_index(Phase::shuffle)] = collect_by_rank("shuffle_seconds");
  if (json.contains("stages")) read_stages_and_timelines(json, job, includes_legacy_keys);
  return job;
}

}  // namespace

double RankValues::sum() const { return std::reduce(values.begin(), values.end()); }

double RankValues::median() const {
  std::vector<double> sorted = values;
  std::ranges::sort(sorted);
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

double RankValues::min() const { return std::ranges::min(values); }

std::size_t RankValues::get_max_rank() const {
  return static_cast<std::size_t>(std::ranges::max_element(values) - values.begin());
}

std::string Stage::get_name() const {
  return first == last ? std::format("Stage {}", first) : std::format("Stages {}–{}", first, last);
}

double Stage::get_duration() const {
  double longest = 0;
  for (std::size_t rank = 0; rank < input_bytes.values.size(); ++rank) {
    double sum = 0;
    for (const RankValues& phase : seconds.by_phase) sum += phase.values[rank];
    longest = std::max(longest, sum);
  }
  return longest;
}

double JobMetrics::get_counter(std::string_view group, std::string_view name) const {
  const auto found = std::ranges::find_if(
      counters, [&](const Counter& entry) { return entry.group == group && entry.name == name; });
  return found == counters.end() ? 0 : static_cast<double>(found->count);
}

JobMetrics read_metrics(const std::string& path, bool includes_legacy_keys) {
  const std::string text = millrace::File::open(path).read_all();
  try {
    return read_job(Json::parse(text), includes_legacy_keys);
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();  // It starts with the exception's name.
    throw Error(
        std::format("{} is not a valid job report: {}", path, what.substr(what.find(' ') + 1)));
  } catch (const Error& error) {
    throw Error(std::format("cannot render {}: {}", path, error.what()));
  }
}

}  // namespace apps::report
