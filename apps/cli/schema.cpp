// The `schema` job.
#include "commands.hpp"

namespace apps {
namespace {

void run_schema(mr::Job& job) {
  using ColumnDescription = std::pair<std::string, std::string>;
  std::vector<ColumnDescription> columns;
  for (const mr::Field& field : job.read_schema().fields) {
    columns.emplace_back(field.name.empty() ? std::to_string(columns.size() + 1) : field.name,
                         mr::describe_type(field));
  }
  job.name_columns({"column", "type"});
  const auto emit_columns = [&](int /*split*/, auto& emit) {
    for (const auto& [name, type] : columns) emit(name, type);
  };
  job.source(std::vector{0}, emit_columns, "").write();
}

}  // namespace

mr::Command schema_command() {
  return {.name = "schema",
          .summary = "Print the name and the type of each column",
          .example = "millrace schema events.jsonl",
          .options = mr::with_table_options({}),
          .body = run_schema};
}

}  // namespace apps
