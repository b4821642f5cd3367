// The `cat` job.
#include "row_options.hpp"

namespace apps {

mr::Command cat_command() {
  return {
      .name = "cat",
      .summary = "Copy table rows in input order, to convert, filter or show them",
      .example = "millrace cat events.jsonl --where 'price > 0' -o events.parquet",
      .options = with_row_options({}),
      .body = [](mr::Job& job) { execute_with_row_options(job, mr::read_table(job).get_plan()); }};
}

}  // namespace apps
