// The `join` job.
#include <format>

#include "join_options.hpp"
#include "row_options.hpp"

namespace apps {
namespace {

void run_join(mr::Job& job) {
  const mr::Arguments& arguments = job.arguments();
  mr::LogicalPlan plan = parse_join_options(arguments);
  for (const char* const option : {"--shuffle", "--full"}) {
    if (arguments.has(option) && plan.operators.size() > 1)
      throw mr::UsageError(std::format("{} joins two tables, so it takes one --with", option));
  }
  if (arguments.has("--distinct")) plan.operators.emplace_back(mr::plan::Distinct{});
  execute_with_row_options(job, plan);
}

}  // namespace

mr::Command join_command() {
  return {.name = "join",
          .summary = "Join each row with the matching rows of other tables",
          .example = "millrace join login.txt --with user.txt:uid --select uname,logindate",
          .options = with_row_options({
              {"--with", "FILE:COL[=TABLE_COL],...",
               "A table, and the key columns of the input and of that table. Table options that "
               "follow a --with apply to that table",
               mr::Option::at_least_once},
              {"--inner", "", "Drop the rows that have no match in a table"},
              {"--semi", "", "Keep the input rows that have a match in each table, each once"},
              {"--anti", "", "Keep the input rows that have no match in any table"},
              {"--full", "", "Also write the rows of the table that have no match"},
              {"--distinct", "", "Sort the rows and remove duplicates"},
              {"--shuffle", "", "Shuffle a table that is too large to broadcast; sorts by key"},
          }),
          .body = run_join};
}

}  // namespace apps
