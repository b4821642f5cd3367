#include "streaming/program_search.hpp"

#include <unistd.h>

#include <cctype>
#include <cstdlib>
#include <filesystem>
#include <format>

namespace apps::streaming {
namespace {

namespace fs = std::filesystem;

bool is_executable(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

[[noreturn]] void throw_program_error(const Program& program, std::string_view reason) {
  throw mr::Error(std::format("cannot run the {} `{}`: {}", program.role, program.command, reason));
}

/// Diagnoses a bad #! line. exec() would report ENOENT, as if the script itself were missing.
void check_interpreter(const Program& program, const std::string& path) {
  if (access(path.c_str(), R_OK) != 0) return;
  const mr::ByteSource source = mr::make_file_source(path);
  mr::Stream stream(source);
  const std::string_view prefix = stream.peek(256);
  if (!prefix.starts_with("#!")) return;
  const std::string_view line = prefix.substr(2, prefix.find('\n') - 2);
  const std::vector<std::string> words = split_words(line, " \t");
  if (words.empty()) return;
  if (words.size() <= 2 && words.back().ends_with('\r') &&
      (words.size() == 1 || words.front().ends_with("/env")))
    throw_program_error(program, "its #! line ends in CR; convert the file to Unix line endings");
  if (words.front().starts_with('/') && !is_executable(words.front()))
    throw_program_error(program,
                        std::format("its #! line names {}, which is missing", words.front()));
}

bool looks_like_java_class(const Program& program) {
  const std::vector<std::string> names = split_words(program.command, ".");
  return program.command.find_first_of(" /") == std::string::npos && names.size() > 1 &&
         names.back().size() > 1 && std::isupper(names.back().front() & 0xFF) != 0;
}

}  // namespace

std::string find_program(const Program& program, const SymlinkMap& links) {
  const fs::path word = program.arguments.front();
  const fs::path normalized = word.lexically_normal();
  const auto link = links.find(*normalized.begin());
  if (word.is_absolute() || link != links.end()) {
    const fs::path target =
        word.is_absolute() ? word : fs::path(link->second).parent_path() / normalized;
    if (is_executable(target)) {
      check_interpreter(program, target);
      return word.is_absolute() ? word : "." / normalized;
    }
    if (fs::is_regular_file(target))
      throw_program_error(
          program, target.string() + " is not executable, or its file system is mounted noexec");
  }
  if (const auto found = find_on_path(word)) return *found;
  throw_program_error(program, looks_like_java_class(program)
                                   ? "it is a Java class, which Millrace cannot run"
                                   : word.string() + " is neither shipped nor on PATH");
}

std::optional<std::string> find_on_path(const std::string& word) {
  const char* const directories =
      word.find('/') == std::string::npos ? std::getenv("PATH") : nullptr;
  for (const fs::path directory : split_words(directories != nullptr ? directories : "", ":"))
    if (is_executable(directory / word)) return fs::absolute(directory / word);
  return std::nullopt;
}

}  // namespace apps::streaming
