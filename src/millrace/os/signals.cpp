#include "millrace/os/signals.hpp"

#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <thread>

#include "millrace/util/error.hpp"

namespace millrace {
namespace {

// Atomic, since a handler may run on one of the MPI library's threads.
std::atomic<bool> has_sigint = false;
std::atomic<bool> has_sigterm = false;
std::atomic<bool> has_sigusr1 = false;
bool is_termination_deferred = false;

void record_signal(int signal) {
  if (!(signal == SIGINT ? has_sigint : has_sigterm).exchange(true)) alarm(3);
}

[[noreturn]] void throw_interrupted() { throw Error("stopped by a signal"); }

}  // namespace

void install_signal_handlers() {
  // Without SA_RESTART, so that a call that waits on a pipe returns.
  struct sigaction action{};
  action.sa_handler = record_signal;
  for (const int signal : {SIGINT, SIGTERM}) {
    struct sigaction previous{};
    sigaction(signal, nullptr, &previous);
    if (previous.sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);
  }
  action.sa_handler = [](int) { has_sigusr1 = true; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGUSR1, &action, nullptr);
}

// Not SIG_IGN, which children would inherit.
void install_sigpipe_handler() {
  std::signal(SIGPIPE, [](int) {});
}

void throw_if_interrupted() {
  if (has_sigint || (has_sigterm && !is_termination_deferred)) throw_interrupted();
  if (has_sigterm) alarm(30);
}

// Polls with a timeout, because poll() is not interrupted by a signal that arrives just before the
// call or is delivered to another thread.
void wait_until_ready(int descriptor, short event) {
  throw_if_interrupted();
  constexpr int poll_timeout_milliseconds = 100;
  for (pollfd request{descriptor, event, 0}; poll(&request, 1, poll_timeout_milliseconds) <= 0;)
    if (has_sigint || has_sigterm) throw_interrupted();
}

bool is_checkpoint_signal_pending() { return has_sigusr1; }

bool is_termination_pending() { return has_sigterm; }

void defer_termination(bool is_deferred) { is_termination_deferred = is_deferred; }

void wait_for_termination() {
  std::signal(SIGTERM, SIG_DFL);
  std::this_thread::sleep_for(std::chrono::seconds(5));
}

}  // namespace millrace
