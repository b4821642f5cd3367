// Temporary directories and file helpers for tests.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "millrace/io/input_file.hpp"
#include "support/strings.hpp"

namespace millrace::test {

/// A fixture that runs its test in a new, empty directory, which is the same on all ranks.
class InTempDirectory : public testing::Test {
 protected:
  InTempDirectory();
  ~InTempDirectory() override;

 private:
  std::filesystem::path previous_ = std::filesystem::current_path();
  std::string directory_;
};

/// The contents of files, by name.
using Files = std::map<std::string, std::string>;

/// Collective. Creates missing parent directories.
void write_file(const std::string& path, std::string_view bytes);

/// Collective: replaces the contents of `directory` with `files`.
void write_directory(const std::string& directory, const Files& files);

/// A file that cannot be read fails the test.
std::string read_file(const std::string& path);

/// Returns the sorted entry names of `directory`, including hidden ones.
Strings list_directory_names(const std::string& directory);

/// Returns the contents of an output directory's part files, in name order.
Strings read_parts(const std::string& directory);

/// Returns the contents of a file, or the concatenated part files of an output directory.
std::string read_output(const std::string& path);

/// A serialized FileList whose entries have only sizes.
class PackedFiles {
 public:
  explicit PackedFiles(const std::vector<std::uint64_t>& sizes);
  FileList list() const { return FileList(bytes_); }

 private:
  std::string bytes_;
};

}  // namespace millrace::test
