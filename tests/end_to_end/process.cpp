#include "end_to_end/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

namespace millrace::test {
namespace {

std::string read_captured(std::FILE* file) {
  return read_file(std::format("/proc/self/fd/{}", fileno(file)));
}

/// Removes Open MPI 5's abort banners, which cannot be disabled.
std::string strip_mpi_banners(std::string errors) {
  if (MILLRACE_MPI_MAJOR < 5) return errors;
  std::erase(errors, '\0');
  const std::string rule = std::string(74, '-') + '\n';
  for (std::size_t begin = errors.find(rule); begin != std::string::npos;
       begin = errors.find(rule)) {
    const std::size_t end = errors.find(rule, begin + 1);
    if (end == std::string::npos) break;
    errors.erase(begin, end + rule.size() - begin);
  }
  return errors;
}

}  // namespace

Process::Process(Strings command, const std::string& input) {
  std::vector<char*> arguments;
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t file_actions;
  posix_spawn_file_actions_init(&file_actions);
  posix_spawn_file_actions_addopen(&file_actions, STDIN_FILENO, input.c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&file_actions, fileno(output_.get()), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&file_actions, fileno(errors_.get()), STDERR_FILENO);

  // Resets all signals, since a test that runs in the background inherits an ignored SIGINT.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all_signals;
  sigfillset(&all_signals);
  posix_spawnattr_setsigdefault(&attributes, &all_signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

  errno =
      posix_spawnp(&pid_, arguments.front(), &file_actions, &attributes, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&file_actions);
  posix_spawnattr_destroy(&attributes);
  if (errno != 0) throw_errno("start", command.front());
}

Process::~Process() {
  if (pid_ == 0) return;
  // Not SIGKILL, which would leave mpirun's ranks running.
  send_signal(SIGTERM);
  waitpid(pid_, nullptr, 0);
}

void Process::send_signal(int signal) const {
  if (pid_ != 0) kill(pid_, signal);
}

Result Process::wait() {
  int status = 0;
  if (!wait_until([&] { return waitpid(pid_, &status, WNOHANG) == pid_; }))
    throw Error("the program timed out; its standard error: " + read_captured(errors_.get()));
  pid_ = 0;
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          read_captured(output_.get()), strip_mpi_banners(read_captured(errors_.get()))};
}

bool wait_until(const std::function<bool()>& predicate) {
  const auto deadline = std::chrono::steady_clock::now() + 60s;
  while (!predicate()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(2ms);
  }
  return true;
}

Strings make_command(int rank_count, const std::string& name, std::string_view arguments) {
  Strings command = Strings{get_program_path(name)} + model::words(arguments);
  if (rank_count == no_launcher) return command;
  return Strings{MILLRACE_MPIEXEC, "-n", std::to_string(rank_count)} + command;
}

std::string format_rank_count(const testing::TestParamInfo<int>& rank_count) {
  return rank_count.param == no_launcher ? "NoLauncher" : std::format("Ranks{}", rank_count.param);
}

}  // namespace millrace::test
