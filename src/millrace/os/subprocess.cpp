#include "millrace/os/subprocess.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "millrace/util/error.hpp"

namespace millrace {
namespace {

std::vector<char*> to_c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

void close_descriptors_from(int first) {
#ifdef SYS_close_range
  if (syscall(SYS_close_range, first, ~0U, 0) == 0) return;
#endif
  for (long descriptor = sysconf(_SC_OPEN_MAX); descriptor-- > first;)
    close(static_cast<int>(descriptor));
}

/// Runs in the child, which shares its parent's memory and so may only make system calls.
/// Returns errno if it fails.
int exec_child(const SpawnOptions& options, char* const* arguments, char* const* environment,
               pid_t parent) {
  setsid();
  if (options.dies_with_parent && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent))
    return ESRCH;
  if (options.cpus) sched_setaffinity(0, sizeof *options.cpus, &*options.cpus);
  // Duplicates the descriptors first, because any of them may itself be 0, 1 or 2.
  std::array<int, 3> duplicates = options.descriptors;
  for (int& descriptor : duplicates) {
    if (descriptor < 0) continue;
    descriptor = fcntl(descriptor, F_DUPFD, 3);
    if (descriptor < 0) return errno;
  }
  for (int target = 0; const int descriptor : duplicates) {
    descriptor >= 0 ? dup2(descriptor, target) : close(target);
    ++target;
  }
  close_descriptors_from(3);
  if (chdir(options.directory.c_str()) != 0) return errno;

  const struct sigaction default_action{};
  for (int signal = 1; signal < NSIG; ++signal) sigaction(signal, &default_action, nullptr);
  sigprocmask(SIG_SETMASK, &default_action.sa_mask, nullptr);
  execvpe(options.program.c_str(), arguments, environment);
  return errno;
}

/// Uses vfork(): fork() would copy the page tables of the entire memory budget, and posix_spawn()
/// can set neither the CPU affinity nor the parent-death signal.
[[gnu::noinline]] pid_t spawn_child(const SpawnOptions& options, char* const* arguments,
                                    char* const* environment, volatile int& error_number) {
  const pid_t parent = getpid();
  const pid_t child = vfork();  // NOLINT(*vfork)
  if (child == 0) {
    error_number = exec_child(options, arguments, environment, parent);
    _exit(127);
  }
  if (child < 0) error_number = errno;
  return child;
}

siginfo_t wait_for_child(pid_t child, int options) {
  siginfo_t child_info{};
  while (waitid(P_PID, static_cast<id_t>(child), &child_info, WEXITED | options) != 0 &&
         errno == EINTR) {
  }
  return child_info;
}

std::string get_path_variable() {
  const char* const path = std::getenv("PATH");
  return std::string("PATH=/usr/bin:/bin:") + (path != nullptr ? path : "");
}

}  // namespace

Pipe::Pipe() {
  if (pipe2(ends_.data(), O_CLOEXEC) != 0) throw_errno("create", "a pipe");
}

Pipe::~Pipe() {
  close(read_end);
  close(write_end);
}

void Pipe::close(End end) {
  if (ends_[end] >= 0) ::close(ends_[end]);
  ends_[end] = -1;
}

Process::Process(const SpawnOptions& options) {
  const std::vector<char*> arguments = to_c_strings(options.arguments);
  const std::vector<char*> environment = to_c_strings(options.environment);
  // Blocks all signals, so that none of the parent's handlers runs in the child.
  sigset_t all_signals;
  sigset_t previous_mask;
  sigfillset(&all_signals);
  pthread_sigmask(SIG_SETMASK, &all_signals, &previous_mask);
  volatile int error_number = 0;
  id_ = spawn_child(options, arguments.data(), environment.data(), error_number);
  pthread_sigmask(SIG_SETMASK, &previous_mask, nullptr);
  if (error_number == 0) return;
  if (id_ > 0) wait_for_child(id_, 0);
  errno = error_number;
  throw_errno("run", options.arguments.front());
}

// The child is reaped only here, so its process ID cannot have been reused.
Process::~Process() {
  kill(-id_, SIGKILL);
  wait_for_child(id_, 0);
}

std::optional<int> Process::status() const {
  const siginfo_t child_info = wait_for_child(id_, WNOHANG | WNOWAIT);
  if (child_info.si_pid == 0) return std::nullopt;
  return child_info.si_code == CLD_EXITED ? child_info.si_status : -child_info.si_status;
}

void Process::wait() const { wait_for_child(id_, WNOWAIT); }

// A scheduler signals every process of a job, so the watchdog ignores those signals to exit last.
CleanupWatchdog::CleanupWatchdog(const std::string& script, const std::string& argument)
    : shell_({.program = "/bin/sh",
              .arguments = {"sh", "-c",
                            "trap '' HUP INT TERM USR1 USR2; exec >/dev/null 2>&1; " + script,
                            "millrace-watchdog", argument},
              .environment = {get_path_variable()},
              .descriptors = {liveness_pipe_[Pipe::read_end], -1, -1},
              .dies_with_parent = false}) {
  // The read end stays open here too, so that write_line() can neither block nor raise SIGPIPE.
  fcntl(liveness_pipe_[Pipe::write_end], F_SETFL, O_NONBLOCK);
}

CleanupWatchdog::~CleanupWatchdog() {
  liveness_pipe_.close(Pipe::write_end);
  shell_.wait();
}

void CleanupWatchdog::write_line(std::string_view line) const {
  const std::string text = std::string(line) + '\n';
  [[maybe_unused]] const ssize_t count =
      write(liveness_pipe_[Pipe::write_end], text.data(), text.size());
}

}  // namespace millrace
