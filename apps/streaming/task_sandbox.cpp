#include "streaming/task_sandbox.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <csignal>
#include <format>
#include <fstream>
#include <iterator>

#include "streaming/java.hpp"

namespace apps::streaming {
namespace {

namespace fs = std::filesystem;

/// The watchdog's script. Its last input line is the session ID of the running child, or empty.
constexpr const char* kill_session_script = R"(while read -r message; do session=$message; done
[ -n "$session" ] || exit
kill -KILL "-$session"
for file in /proc/[0-9]*/stat; do
  read -r line <"$file" && set -- ${line##*) } && [ "$4" = "$session" ] && kill -KILL "${line%% *}"
done)";

/// exec() fails on Linux if an environment entry is longer.
constexpr std::size_t max_variable_size = 128 * 1024 - 1;

std::set<pid_t> list_children() {
  std::ifstream list(std::format("/proc/self/task/{}/children", getpid()));
  return {std::istream_iterator<pid_t>(list), {}};
}

bool is_name_character(char character) {
  return std::isalnum(character & 0xFF) != 0 || character == '_';
}

void assign_variable(Environment& variables, std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals != std::string_view::npos && equals != 0)
    variables[std::string(java::trim(assignment.substr(0, equals)))] =
        assignment.substr(equals + 1);
}

/// Replaces each `$NAME` in `text` with its value in `variables`.
std::string expand_environment(std::string text, const Environment& variables) {
  for (std::size_t offset = 0; (offset = text.find('$', offset)) != std::string::npos;) {
    const auto begin = text.begin() + static_cast<std::ptrdiff_t>(offset) + 1;
    const std::string name(begin, std::find_if_not(begin, text.end(), is_name_character));
    const auto found = variables.find(name);
    std::string value = name.empty() ? "$" : "";
    if (found != variables.end()) value = found->second;
    text.replace(offset, name.size() + 1, value);
    offset += value.size();
  }
  return text;
}

/// Adds the variables of `mapreduce.PHASE.env` or `mapred.child.env`, and one for each property.
void add_settings(Environment& variables, const Phase& phase, const Configuration& settings) {
  const std::string key = "mapreduce." + phase.name + ".env";
  const auto list =
      settings.get_string(key) ? settings.get_string(key) : settings.get_string("mapred.child.env");
  for (const std::string& assignment : split_words(list.value_or(""), ","))
    assign_variable(variables, expand_environment(assignment, variables));
  const auto limit = settings.get_integer("stream.jobconf.truncate.limit", -1, -1);
  for (const auto& [setting, value] : settings.get_all()) {
    if (setting.starts_with(key + '.'))
      variables[setting.substr(key.size() + 1)] = expand_environment(value, variables);
    std::string name = setting;
    std::ranges::replace_if(name, std::not_fn(is_name_character), '_');
    variables[name] = value.substr(0, static_cast<std::size_t>(limit));
  }
}

}  // namespace

TaskSandbox::TaskSandbox(const mr::Job& job, SymlinkMap links)
    : job_(job),
      links_(std::move(links)),
      directory_(job.scratch_folder()),
      watchdog_(kill_session_script, ""),
      preexisting_children_(list_children()) {
  // Orphaned descendants are reparented to this process, so kill_descendants() can find them.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void TaskSandbox::prepare_attempt(const Phase& phase, Configuration settings) {
  std::error_code ignored;
  if (!attempt_directory_.empty()) fs::remove_all(attempt_directory_, ignored);
  attempt_directory_ = fs::path(directory_.path()) / std::to_string(++attempt_count_);
  const fs::path working_directory = attempt_directory_ / "work";
  fs::create_directories(working_directory);
  fs::create_directory(attempt_directory_ / "output");
  for (const auto& [name, target] : links_) fs::create_symlink(target, working_directory / name);
  const fs::path temporary =
      (links_.contains("tmp") ? attempt_directory_ : working_directory) / "tmp";
  fs::create_directory(temporary);

  settings.set("mapreduce.task.output.dir", "file:" + (attempt_directory_ / "output").string());
  settings.set("mapreduce.job.local.dir", temporary);
  Environment variables = inherited_;
  variables["PWD"] = working_directory;
  std::string& libraries = variables["LD_LIBRARY_PATH"];
  libraries = working_directory.string() + (libraries.empty() ? "" : ":") + libraries;
  add_settings(variables, phase, settings);
  for (const std::string& assignments : job_.arguments().values("-cmdenv"))
    for (const std::string& assignment : split_words(assignments, " "))
      assign_variable(variables, assignment);
  variables["TMPDIR"] = temporary;
  environment_.clear();
  for (const auto& [name, value] : variables)
    environment_.push_back(std::format("{}={}", name, value).substr(0, max_variable_size));
}

mr::SpawnOptions TaskSandbox::make_spawn_options(const Program& program) const {
  mr::SpawnOptions options{.program = program.path,
                           .arguments = program.arguments,
                           .environment = environment_,
                           .directory = attempt_directory_ / "work",
                           .cpus = cpus_};
  // Programs such as Python locate their own files through argv[0].
  options.arguments.front() = program.path;
  return options;
}

void TaskSandbox::reap_orphans(const mr::Process& child) const {
  for (siginfo_t exited{}; waitid(P_ALL, 0, &exited, WEXITED | WNOHANG | WNOWAIT) == 0;
       exited = {}) {
    if (exited.si_pid == 0 || exited.si_pid == child.id() ||
        preexisting_children_.contains(exited.si_pid))
      return;
    waitpid(exited.si_pid, nullptr, 0);
  }
}

void TaskSandbox::kill_descendants() const {
  watchdog_.write_line("");
  for (bool has_killed = true; std::exchange(has_killed, false);) {
    for (const pid_t child : list_children()) {
      if (preexisting_children_.contains(child) || kill(child, SIGKILL) != 0) continue;
      waitpid(child, nullptr, 0);
      has_killed = true;
    }
  }
}

void TaskSandbox::commit_side_files() const {
  const fs::path directory = attempt_directory_ / "output";
  if (!fs::is_directory(directory)) return;
  for (const auto& entry : fs::recursive_directory_iterator(directory))
    if (entry.is_regular_file())
      job_.add_to_output(entry.path(), entry.path().lexically_relative(directory));
}

}  // namespace apps::streaming
