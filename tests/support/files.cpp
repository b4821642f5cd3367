#include "support/files.hpp"

#include "millrace/io/file_list_builder.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "support/ranks.hpp"

namespace millrace::test {
namespace {

namespace fs = std::filesystem;

void write_local_file(const fs::path& path, std::string_view bytes) {
  fs::create_directories(fs::absolute(path).parent_path());
  EXPECT_TRUE(std::ofstream(path, std::ios::binary) << bytes << std::flush) << path;
}

}  // namespace

InTempDirectory::InTempDirectory()
    : directory_(fs::temp_directory_path() / "millrace-test-XXXXXX") {
  run_on_root([&] { EXPECT_NE(mkdtemp(directory_.data()), nullptr); });
  directory_ = all_gather_strings(directory_).front();
  fs::current_path(directory_);
}

InTempDirectory::~InTempDirectory() {
  fs::current_path(previous_);
  run_on_root([&] { fs::remove_all(directory_); });
}

void write_file(const std::string& path, std::string_view bytes) {
  run_on_root([&] { write_local_file(path, bytes); });
}

void write_directory(const std::string& directory, const Files& files) {
  run_on_root([&] {
    fs::remove_all(directory);
    fs::create_directories(directory);
    for (const auto& [name, bytes] : files) write_local_file(fs::path(directory) / name, bytes);
  });
}

std::string read_file(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  EXPECT_TRUE(file) << "cannot read " << path;
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

Strings list_directory_names(const std::string& directory) {
  Strings names;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(directory, error))
    names.push_back(entry.path().filename());
  EXPECT_FALSE(error) << "cannot list " << directory;
  std::ranges::sort(names);
  return names;
}

Strings read_parts(const std::string& directory) {
  Strings parts;
  for (const std::string& name : list_directory_names(directory))
    if (name.starts_with("part-")) parts.push_back(read_file(fs::path(directory) / name));
  return parts;
}

std::string read_output(const std::string& path) {
  if (!fs::is_directory(path)) return read_file(path);
  std::string contents;
  for (const std::string& part : read_parts(path)) contents += part;
  return contents;
}

PackedFiles::PackedFiles(const std::vector<std::uint64_t>& sizes) {
  FileListBuilder builder;
  for (const std::uint64_t size : sizes) builder.add_file({.size = size});
  const File packed = File::in_memory();
  builder.write_to(packed);
  packed.resize(packed.size() + padding);
  bytes_.resize(packed.size());
  packed.read_at(0, bytes_);
}

}  // namespace millrace::test
