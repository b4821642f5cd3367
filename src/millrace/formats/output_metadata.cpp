#include "millrace/formats/output_metadata.hpp"

#include <fstream>
#include <nlohmann/json.hpp>

#include "millrace/io/output_directory.hpp"
#include "millrace/util/error.hpp"

namespace millrace {
namespace {

/// Stops parsing after the "table" member, because the remainder grows with the rank count and the
/// report is read once per part file.
nlohmann::json read_table_member(const std::filesystem::path& report_path) {
  using Json = nlohmann::json;
  struct StopParsing {
    Json table;
  };
  bool is_table = false;
  const auto handle_event = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth != 1 || event == Json::parse_event_t::object_start) return true;
    if (is_table) throw StopParsing{parsed};
    is_table = event == Json::parse_event_t::key && parsed == "table";
    return true;
  };
  std::ifstream file(report_path);
  if (!file) throw_errno("open", report_path.string());
  try {
    return Json::parse(file, handle_event)["table"];
  } catch (const StopParsing& stop) {
    return stop.table;
  }
}

}  // namespace

std::string OutputMetadata::json() const {
  if (!is_known) return "null";
  nlohmann::json table{{"separator_byte", static_cast<unsigned char>(dialect.separator)},
                       {"quoted", dialect.quoted},
                       {"spaced", dialect.is_spaced},
                       {"copied", is_copy},
                       {"header", has_header},
                       {"columns", columns},
                       {"ambiguous", is_ambiguous}};
  if (is_quoting_unknown) table["quoting_unknown"] = true;
  return table.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

OutputMetadata read_output_metadata(const std::filesystem::path& directory) {
  const std::filesystem::path path = directory / report_name;
  if (!is_committed_output(directory) || !std::filesystem::exists(path)) return {};
  try {
    const nlohmann::json table = read_table_member(path);
    if (table.is_null()) return {};
    return {.is_known = true,
            .dialect = {static_cast<char>(table.at("separator_byte").get<int>()),
                        table.at("quoted"), table.at("spaced")},
            .is_copy = table.at("copied"),
            .has_header = table.at("header"),
            .columns = table.at("columns"),
            .is_ambiguous = table.at("ambiguous"),
            .is_quoting_unknown = table.value("quoting_unknown", false)};
  } catch (const nlohmann::json::exception& error) {
    throw Error("cannot read " + path.string() + ": " + error.what());
  }
}

OutputMetadata read_part_metadata(const std::filesystem::path& file) {
  if (!file.filename().native().starts_with(part_prefix)) return {};
  std::filesystem::path directory = file.parent_path();
  while (directory.filename().native().contains('=') && !is_committed_output(directory))
    directory = directory.parent_path();
  return read_output_metadata(directory);
}

}  // namespace millrace
