// The `filter` job.
#include "row_options.hpp"

namespace apps {
namespace {

/// `--until` takes text, or the name of a delimiter.
std::string parse_key_terminator(const std::string& text) {
  if (text.empty()) throw mr::UsageError("--until needs a character");
  const auto separator = text.size() > 1 ? mr::parse_separator(text) : std::nullopt;
  if (!separator) return text;
  return {*separator == mr::Dialect::whitespace ? ' ' : *separator};
}

void run_filter(mr::Job& job) {
  const mr::Arguments& arguments = job.arguments();
  const std::string column = arguments.value("--column").value_or("@1");
  mr::Table table = mr::read_table(job).apply(mr::plan::KeyFilter{
      .column = column,
      .keys_path = arguments.value("--keys").value_or(""),
      .keys_column = arguments.value("--keys-column"),
      .key_terminator = arguments.value("--until").transform(parse_key_terminator).value_or(""),
      .is_inverted = arguments.has("--invert")});
  if (arguments.has("--sorted"))
    table = table.sort_by({{column, mr::plan::SortKey::Collation::untrimmed_text}});
  execute_with_row_options(job, table.get_plan());
}

}  // namespace

mr::Command filter_command() {
  return {.name = "filter",
          .summary = "Keep the rows whose key is in a list",
          .example = "millrace filter records.txt --keys imei.txt --column 1 --until _",
          .options = with_row_options({
              {"--keys", "FILE", "The keys, one per line", mr::Option::required},
              {"--keys-column", "COL", "The key column of the --keys file, if that is a table"},
              {"--column", "COL", "The key column of the input, by name or number; default 1"},
              {"--until", "CHAR", "The key ends at the first CHAR in the column"},
              {"--invert", "", "Keep the rows whose key is not in the list"},
              {"--sorted", "", "Sort the rows by the complete key column"},
          }),
          .body = run_filter};
}

}  // namespace apps
