// The `sort` job.
#include <millrace/table.hpp>

#include "commands.hpp"
#include "row_options.hpp"

namespace apps {
namespace {

/// Parses `COL`, `COL:asc` or `COL:desc`.
mr::plan::SortKey parse_sort_key(std::string column, mr::plan::SortKey::Collation collation) {
  const bool is_descending = column.ends_with(":desc");
  if (is_descending || column.ends_with(":asc")) column.erase(column.rfind(':'));
  return {std::move(column), collation, is_descending};
}

void run_sort(mr::Job& job) {
  using enum mr::plan::SortKey::Collation;
  const mr::Arguments& arguments = job.arguments();
  const bool is_numeric = arguments.has("--numeric");
  mr::plan::Sort sort{.is_descending = arguments.has("--reverse"),
                      .is_unique = arguments.has("--unique"),
                      .top_count = arguments.value<std::size_t>("--top"),
                      .partition_columns = arguments.values("--per")};
  for (const std::string& column : arguments.values("--column"))
    sort.keys.push_back(parse_sort_key(column, is_numeric ? numeric : text));
  if (is_numeric && sort.keys.empty()) sort.keys.push_back({"@1", numeric});
  if (arguments.has("--per") && (!sort.top_count || sort.keys.empty()))
    throw mr::UsageError("--per needs --top and --column");
  execute_with_row_options(job, {.scan = {.options = job.table_options()}, .operators = {sort}});
}

}  // namespace

mr::Command sort_command() {
  return {.name = "sort",
          .summary = "Sort lines or table rows, stably",
          .example = "millrace sort sales.csv --column amount --numeric --reverse -o sorted",
          .options = with_row_options({
              {"--column", "COL[:desc]", "A sort key; each further --column breaks ties",
               mr::Option::repeatable},
              {"--numeric", "", "Compare the columns, by default the first, as decimal numbers"},
              {"--reverse", "", "Sort in descending order; equal rows keep their input order"},
              {"--unique", "", "Keep only the first of the rows that compare equal"},
              {"--top", "N", "Keep only the first N rows of the sorted order"},
              {"--per", "COL,...", "Apply --top to each combination of these columns",
               mr::Option::repeatable},
          }),
          .body = run_sort};
}

}  // namespace apps
