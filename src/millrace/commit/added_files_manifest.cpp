#include "millrace/commit/added_files_manifest.hpp"

#include <format>
#include <fstream>
#include <nlohmann/json.hpp>

#include "millrace/io/output_directory.hpp"

namespace millrace {

OutputManifest OutputManifest::read_from(const std::filesystem::path& directory) {
  if (!std::filesystem::is_regular_file(directory / report_name)) return {};
  try {
    std::ifstream file(directory / report_name);
    const nlohmann::json manifest = nlohmann::json::parse(file).at("manifest");
    return {.added_paths = manifest.at("added_paths").get<std::set<std::string>>(),
            .has_success_marker = manifest.at("success_marker").get<bool>()};
  } catch (const nlohmann::json::exception&) {
    return {};
  }
}

std::string OutputManifest::append_to(std::string_view report) const {
  if (added_paths.empty() && has_success_marker) return std::string(report);
  const nlohmann::json manifest{{"added_paths", added_paths},
                                {"success_marker", has_success_marker}};
  return std::format("{},\n  \"manifest\": {}\n}}\n", report.substr(0, report.rfind("\n}")),
                     manifest.dump());
}

}  // namespace millrace
