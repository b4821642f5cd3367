// The `aggregate` job.
#include <algorithm>
#include <array>
#include <ranges>
#include <string_view>

#include "join_options.hpp"
#include "row_options.hpp"

namespace apps {
namespace {

struct StatisticOption {
  mr::Measure::Statistic statistic;
  std::string_view name;
  std::string_view value_name;
  std::string_view help;
};

constexpr auto statistic_options = std::to_array<StatisticOption>({
    {mr::Measure::count, "--count", "", "The number of rows; the default"},
    {mr::Measure::sum, "--sum", "COL", "The exact sum"},
    {mr::Measure::min, "--min", "COL", "The minimum"},
    {mr::Measure::max, "--max", "COL", "The maximum"},
    {mr::Measure::mean, "--mean", "COL", "The mean of the values that are not missing"},
    {mr::Measure::stddev, "--stddev", "COL", "The sample standard deviation"},
    {mr::Measure::median, "--median", "COL", "The exact median"},
    {mr::Measure::quantile, "--quantile", "COL:Q,...",
     "Exact quantiles, such as bytes:0.5,0.95, with linear interpolation"},
    {mr::Measure::count_distinct, "--count-distinct", "COL", "The exact number of distinct values"},
    {mr::Measure::corr, "--corr", "A,B", "Pearson's correlation coefficient"},
});

mr::plan::GroupKey parse_bin_option(const std::string& value) {
  const std::size_t colon = value.rfind(':');
  if (colon == std::string::npos)
    throw mr::UsageError("--bin takes COL:WIDTH, not '" + value + "'");
  return {value.substr(0, colon), value.substr(colon + 1)};
}

/// Appends a call for each quantile of `value`.
void parse_quantile_option(const std::string& value, std::vector<mr::plan::AggregateCall>& calls) {
  const std::size_t colon = value.rfind(':');
  const std::string message =
      "--quantile takes COL:Q,..., where each Q is from 0 to 1, not '" + value + "'";
  if (colon == std::string::npos || colon + 1 == value.size()) throw mr::UsageError(message);
  for (const auto text : std::string_view(value).substr(colon + 1) | std::views::split(',')) {
    const auto fraction = mr::parse_number<double>(mr::trim_whitespace(std::string_view(text)));
    if (!fraction || !(*fraction >= 0 && *fraction <= 1)) throw mr::UsageError(message);
    calls.push_back({.statistic = mr::Measure::quantile,
                     .column = value.substr(0, colon),
                     .fraction = *fraction});
  }
}

/// Returns the keys and calls in command-line order.
mr::plan::Aggregate parse_aggregate_options(const mr::Arguments& arguments) {
  mr::plan::Aggregate aggregate;
  for (const auto& [name, value] : arguments.options) {
    if (name == "--by") aggregate.keys.push_back({value});
    if (name == "--bin") aggregate.keys.push_back(parse_bin_option(value));
    const auto* const option = std::ranges::find(statistic_options, name, &StatisticOption::name);
    if (option == statistic_options.end()) continue;
    if (option->statistic == mr::Measure::quantile) {
      parse_quantile_option(value, aggregate.calls);
    } else {
      aggregate.calls.push_back({option->statistic, value});
    }
  }
  if (aggregate.calls.empty()) aggregate.calls.push_back({mr::Measure::count});
  return aggregate;
}

void run_aggregate(mr::Job& job) {
  const mr::Arguments& arguments = job.arguments();
  mr::LogicalPlan plan = parse_join_options(arguments);

  // The output columns are ordered by statistic, but --top ranks by the first on the command line.
  mr::plan::Aggregate aggregate = parse_aggregate_options(arguments);
  constexpr auto get_statistic = &mr::plan::AggregateCall::statistic;
  const auto ranking_statistic = aggregate.calls.front().statistic;
  std::ranges::stable_sort(aggregate.calls, {}, get_statistic);
  const auto ranking_index = static_cast<std::size_t>(
      std::ranges::find(aggregate.calls, ranking_statistic, get_statistic) -
      aggregate.calls.begin());
  plan.operators.emplace_back(std::move(aggregate));

  if (const auto count = arguments.value<std::size_t>("--top")) {
    plan.operators.emplace_back(mr::plan::TopK{*count, ranking_index, arguments.values("--per")});
  } else if (arguments.has("--per")) {
    throw mr::UsageError("--per requires --top");
  }
  execute_with_row_options(job, std::move(plan));
}

std::vector<mr::Option> get_aggregate_options() {
  constexpr auto repeatable = mr::Option::repeatable;
  std::vector<mr::Option> options{
      {"--by", "COL,...",
       "The group keys; COL:1-10 is characters 1 to 10 of COL. Any COL may be 'EXPR AS NAME'",
       repeatable},
      {"--bin", "COL:WIDTH", "A group key that is the lower edge of the value's bin", repeatable}};
  for (const StatisticOption& option : statistic_options) {
    options.push_back({std::string(option.name), std::string(option.value_name),
                       std::string(option.help),
                       option.value_name.empty() ? mr::Option::optional : repeatable});
  }
  options.insert(
      options.end(),
      {{"--with", "FILE:COL[=TABLE_COL]", "Join with a table first, as in `join`", repeatable},
       {"--inner", "", "Drop the rows that have no match in a table"},
       {"--top", "N", "Keep the N groups with the greatest value of the first statistic"},
       {"--per", "COL,...", "Apply --top to each combination of these group keys", repeatable}});
  return with_row_options(std::move(options));
}

}  // namespace

mr::Command aggregate_command() {
  return {.name = "aggregate",
          .summary = "Compute counts, sums and other statistics for each group of rows",
          .example =
              "millrace aggregate log.csv --where 'status = 200' --by time:1-10,url --count "
              "--top 10 --per time",
          .options = get_aggregate_options(),
          .body = run_aggregate};
}

}  // namespace apps
