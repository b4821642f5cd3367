// Records the files that a job added to its output directory.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>

namespace millrace {

/// How an output directory differs from the standard layout of parts, `_report.json` and
/// `_SUCCESS`. It is stored in the report, so that `--overwrite` can distinguish a job's files from
/// a user's.
struct OutputManifest {
  /// Returns the default manifest if `directory` has no report, or one without a valid manifest.
  static OutputManifest read_from(const std::filesystem::path& directory);

  /// Returns the JSON object `report`, with a member "manifest" unless this is the default one.
  std::string append_to(std::string_view report) const;

  /// Relative paths of the added files and their directories, escaped by printable().
  std::set<std::string> added_paths;
  bool has_success_marker = true;
};

}  // namespace millrace
