#include "streaming/module_search.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <fstream>
#include <string_view>
#include <utility>

namespace apps::streaming {
namespace {

namespace fs = std::filesystem;

/// How much of a script or module is scanned for directory names.
constexpr std::size_t max_indexed_bytes = std::size_t{256} * 1024;

bool has_source_extension(const fs::path& path) {
  constexpr auto extensions = std::to_array<std::string_view>(
      {".R", ".awk", ".bash", ".cjs", ".jl", ".js", ".lua", ".mjs", ".php", ".pl", ".pm", ".py",
       ".r", ".rb", ".sed", ".sh", ".tcl", ".ts"});
  return std::ranges::contains(extensions, path.extension().native());
}

bool has_binary_module_extension(const fs::path& path) {
  constexpr auto extensions = std::to_array<std::string_view>({".class", ".jar", ".node", ".so"});
  return std::ranges::contains(extensions, path.extension().native());
}

std::string read_file_prefix(const fs::path& path, std::size_t max_bytes) {
  std::string bytes(max_bytes, '\0');
  std::ifstream file(path);
  file.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  bytes.resize(static_cast<std::size_t>(file.gcount()));
  return bytes;
}

bool is_system_directory(const fs::path& directory) {
  constexpr auto directories =
      std::to_array<std::string_view>({"/bin", "/sbin", "/usr/bin", "/usr/sbin"});
  return std::ranges::contains(directories, directory.native());
}

}  // namespace

void ModuleSearch::add_script(const fs::path& path) {
  if (!has_source_extension(path) && read_file_prefix(path, 2) != "#!") return;
  index_words(path);
  // An interpreter resolves symbolic links to find the script's directory; `dirname $0` does not.
  add_directory(fs::weakly_canonical(path).parent_path());
  add_directory(fs::absolute(path).parent_path());
}

void ModuleSearch::add_directory(const fs::path& directory) {
  std::error_code error;
  const fs::path canonical_path = fs::canonical(directory, error);
  if (error || is_system_directory(canonical_path) ||
      !searched_directories_.insert(canonical_path).second)
    return;
  // The paths are not canonical, so that a symbolic link that is redirected counts as a change.
  for (const auto& entry : fs::directory_iterator(fs::absolute(directory), error)) {
    const fs::path& path = entry.path();
    if (path.filename().native().starts_with('.')) continue;
    if (entry.is_directory(error)) {
      candidate_directories_.push_back(path);
    } else if (has_source_extension(path) && entry.is_regular_file(error)) {
      modules_.insert(path);
      index_words(path);
    } else if (has_binary_module_extension(path) && entry.is_regular_file(error)) {
      modules_.insert(path);
    }
  }
}

std::set<std::string> ModuleSearch::find_modules() && {
  // Searching one directory adds words, which may select a candidate that was skipped before.
  for (bool has_searched = true; std::exchange(has_searched, false);) {
    for (const fs::path& directory : std::exchange(candidate_directories_, {})) {
      std::error_code error;
      if (directory.filename() != "node_modules" && !words_.contains(directory.filename()) &&
          !fs::exists(directory / "__init__.py", error)) {
        candidate_directories_.push_back(directory);
      } else if (!is_excluded(directory)) {
        add_directory(directory);
        has_searched = true;
      }
    }
  }
  return std::move(modules_);
}

void ModuleSearch::index_words(const fs::path& path) {
  const std::string text = read_file_prefix(path, max_indexed_bytes);
  const auto is_word_byte = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '_' || byte == '-' || byte >= 0x80;
  };
  for (auto end = text.begin(); end != text.end();) {
    const auto begin = std::find_if(end, text.end(), is_word_byte);
    end = std::find_if_not(begin, text.end(), is_word_byte);
    words_.emplace(begin, end);
  }
}

bool ModuleSearch::is_excluded(const fs::path& directory) const {
  std::error_code error;
  return directory.filename() == "__pycache__" || fs::exists(directory / "_SUCCESS", error) ||
         fs::equivalent(directory, output_directory_, error);
}

}  // namespace apps::streaming
