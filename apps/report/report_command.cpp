#include "report/report_command.hpp"

#include <fcntl.h>

#include <filesystem>
#include <format>
#include <millrace/api/command.hpp>
#include <millrace/io/input_file.hpp>
#include <millrace/os/file.hpp>
#include <random>

#include "report/page.hpp"

namespace apps {
namespace {

namespace fs = std::filesystem;
namespace mr = millrace;

constexpr std::string_view report_help = R"(Render a finished job's report as an HTML page
Usage: millrace report DIR [OPTIONS]

DIR is a job's output directory, or its _report.json file.

Options:
  -h,--help                   Print this help message and exit
  -o,--output FILE.html       The output file (default: standard output)
  --overwrite                 Replace an existing output file
  --report-keys               Show the keys in a report written by release 0.2.0

Example:
  millrace wordcount books/ -o counts && millrace report counts -o counts.html
)";

/// The command has no job input or job output, so its two paths are stored as the options `result`
/// and `page`, which the runtime ignores.
std::variant<mr::Arguments, std::string> parse_report_arguments(
    std::span<const std::string> words) {
  std::vector<std::string> command_line{"millrace report"};
  command_line.insert(command_line.end(), words.begin(), words.end());
  const mr::Command default_command{};
  const mr::Request request =
      mr::parse_command_line({&default_command, 1}, std::move(command_line));
  if (request.command == nullptr) return std::string(report_help);
  const mr::Arguments& parsed = request.arguments;
  if (parsed.inputs.size() != 1)
    throw mr::UsageError("report expects exactly one output directory");
  mr::Arguments arguments{{}, {{"result", parsed.inputs.front()}, {"page", "-"}, {"--quiet", ""}}};
  for (const auto& [name, value] : parsed.options) {
    if (name != "--output" && name != "--overwrite" && name != "--quiet" && name != "--report-keys")
      throw mr::UsageError(
          std::format("report does not accept {}; see `millrace report --help`", name));
    arguments.options.push_back({name == "--output" ? "page" : name, value});
  }
  return arguments;
}

std::string find_report_file(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) {
    if (path.extension() == ".json" || !fs::exists(path, ignored)) return path;
  } else if (fs::exists(path / mr::report_name, ignored)) {
    return path / mr::report_name;
  }
  throw mr::Error(std::format("{} has no {}; a job writes one only if its output is a directory",
                              path.string(), mr::report_name));
}

void check_page_path(const fs::path& path, bool may_overwrite) {
  if (path.extension() != ".html" && path.extension() != ".htm")
    throw mr::UsageError(std::format("-o must name an .html file, not '{}'", path.string()));
  if (std::error_code ignored; fs::exists(path, ignored) && !may_overwrite)
    throw mr::Error(std::format("{} exists; --overwrite replaces it", path.string()));
}

/// Writes a temporary file and renames it, so that the page is replaced atomically.
void write_page(const fs::path& path, std::string_view page) {
  const fs::path temporary_path =
      path.parent_path() / std::format(".millrace-page-{}", std::random_device()());
  std::error_code error;
  if (path.has_parent_path()) fs::create_directories(path.parent_path(), error);
  const bool is_replacement = fs::exists(path, error);
  const int descriptor = open(temporary_path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                              is_replacement ? 0600 : 0666);
  if (descriptor < 0) mr::throw_errno("create", path.string());
  try {
    const mr::File file = mr::File::adopt(descriptor, path);
    file.write(page);
    file.sync();
    if (is_replacement) mr::copy_permissions(path, temporary_path);
    if (std::rename(temporary_path.c_str(), path.c_str()) != 0)
      mr::throw_errno("write", path.string());
  } catch (const mr::Error&) {
    fs::remove(temporary_path, error);
    throw;
  }
}

void run_report(const mr::Job& job) {
  job.from_root([&arguments = job.arguments()] {
    const std::string path = *arguments.value("page");
    if (path != "-") check_page_path(path, arguments.has("--overwrite"));
    const std::string page = report::render_page(report::read_metrics(
        find_report_file(*arguments.value("result")), arguments.has("--report-keys")));
    path == "-" ? mr::File::standard_output().write(page) : write_page(path, page);
    return mr::Nothing{};
  });
}

}  // namespace

mr::Command report_command() {
  return {.name = "report",
          .summary = "Render a finished job's report as an HTML page",
          .example = "",
          .options = {},
          .body = run_report,
          .needs_input = false,
          .parse = parse_report_arguments};
}

}  // namespace apps
