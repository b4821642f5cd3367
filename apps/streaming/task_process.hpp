// Runs one mapper, combiner or reducer as a child process.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <future>
#include <optional>
#include <string>
#include <string_view>

#include "streaming/io_thread.hpp"
#include "streaming/pipes.hpp"
#include "streaming/task_log.hpp"
#include "streaming/task_sandbox.hpp"

namespace apps::streaming {

/// Thrown when a task attempt fails. The task may be retried.
struct AttemptFailed {
  /// Such as "the mapper `grep x` exited with status 1".
  std::string cause;
  /// Indented lines, each after an LF.
  std::string details;
};

/// While it waits, it polls its pipes and calls Job::poll(). Its member functions throw
/// AttemptFailed.
class TaskProcess {
 public:
  /// Receives complete, padded lines of the command's output, and returns their count.
  using OutputCallback = std::function<std::size_t(std::string_view lines)>;

  /// Borrows all arguments except `on_output`.
  TaskProcess(const mr::Job& job, const Plan& plan, const TaskSandbox& sandbox,
              const Program& program, mr::Counters& counters, OutputCallback on_output);
  TaskProcess(const TaskProcess&) = delete;
  TaskProcess& operator=(const TaskProcess&) = delete;
  /// Kills the process and its descendants.
  ~TaskProcess() { kill(); }

  /// Returns false if the command has exited with more unread input than Hadoop accepts.
  bool write(InputRange bytes);
  /// Like write(), but the I/O thread polls the pipes while the caller produces more input. Swaps
  /// `bytes` with an empty buffer.
  bool write_async(mr::Buffer& bytes);

  /// Closes the command's input, waits for it to exit, and returns its output line count.
  std::uint64_t finish();

 private:
  using Clock = std::chrono::steady_clock;

  bool flush_input();
  void poll_pipes();
  void finish_exchange(bool has_progress);
  void deliver_output(std::string_view lines);
  void log_errors();
  void check_timeout();
  void kill();
  [[noreturn]] void fail(std::string_view reason);

  const mr::Job& job_;
  const Plan& plan_;
  const TaskSandbox& sandbox_;
  const Program& program_;
  OutputCallback on_output_;
  TaskLog log_;

  Pipes pipes_;
  std::optional<mr::Process> process_;
  InputRange unsent_;

  std::optional<int> status_;
  std::uint64_t lines_written_ = 0;
  std::uint64_t discarded_bytes_ = 0;
  std::size_t last_unread_size_ = 0;
  Clock::time_point last_progress_ = Clock::now();
  Clock::time_point last_status_check_ = last_progress_;

  mr::Buffer async_buffer_;
  /// While this future is valid, only the I/O thread may access `pipes_` and `unsent_`.
  std::future<bool> async_exchange_;
  /// Declared last, so that the thread is joined before the members that it uses are destroyed.
  std::optional<IoThread> io_thread_;
};

}  // namespace apps::streaming
