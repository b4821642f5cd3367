// Finds the modules that a job's scripts may import, for the job's fingerprint.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace apps::streaming {

/// A module is a file with the extension of a scripting language or of a native extension, in a
/// searched directory.
///
/// A subdirectory is searched if it is a Python package or node_modules, or if its name occurs as a
/// word in a script or module. This keeps the search out of data and scratch directories. Hidden
/// files, __pycache__ and job output are never searched.
class ModuleSearch {
 public:
  explicit ModuleSearch(std::filesystem::path output_directory)
      : output_directory_(std::move(output_directory)) {}

  /// If `path` is a script (by its extension or a #! line), searches the directory that stores it.
  void add_script(const std::filesystem::path& path);
  void add_directory(const std::filesystem::path& directory);

  /// The modules' absolute paths.
  std::set<std::string> find_modules() &&;

 private:
  void index_words(const std::filesystem::path& path);
  bool is_excluded(const std::filesystem::path& directory) const;

  std::filesystem::path output_directory_;
  std::set<std::string> modules_;
  std::set<std::string> words_;
  /// Canonical paths.
  std::set<std::filesystem::path> searched_directories_;
  /// Subdirectories of the searched directories that have not been searched themselves.
  std::vector<std::filesystem::path> candidate_directories_;
};

}  // namespace apps::streaming
