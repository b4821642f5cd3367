// `--where`, `--select` and `--limit`, which every table job has.
#pragma once

#include <algorithm>
#include <millrace/table.hpp>

#include "commands.hpp"

namespace apps {

/// Returns `options`, followed by the row options and the table options.
inline std::vector<mr::Option> with_row_options(std::vector<mr::Option> options) {
  options.insert(options.end(),
                 {{"--where", "EXPR", "Keep the rows for which this SQL expression is true",
                   mr::Option::repeatable},
                  {"--select", "'EXPR [AS NAME],...'",
                   "The output columns; * is all columns, and 2.3 is column 3 of file 2",
                   mr::Option::repeatable},
                  {"--limit", "N", "Keep only the first N output rows"}});
  return mr::with_table_options(std::move(options));
}

/// Collective: inserts the operators of the row options into `plan`, and executes it.
inline void execute_with_row_options(mr::Job& job, mr::LogicalPlan plan) {
  using namespace mr::plan;
  const mr::Arguments& arguments = job.arguments();
  std::vector<Operator>& operators = plan.operators;
  auto position = std::ranges::find_if(operators, [](const Operator& node) {
    return !std::holds_alternative<KeyFilter>(node) && !std::holds_alternative<Join>(node);
  });
  for (const std::string& condition : arguments.values("--where"))
    position = operators.emplace(position, Filter{condition}) + 1;
  if (arguments.has("--select")) {
    const bool aggregates =
        position != operators.end() && std::holds_alternative<Aggregate>(*position);
    operators.emplace(aggregates ? operators.end() : position,
                      Project{arguments.values("--select")});
  }
  if (const auto count = arguments.value<std::uint64_t>("--limit"))
    operators.emplace_back(Limit{*count});
  mr::execute_plan(job, plan);
}

}  // namespace apps
