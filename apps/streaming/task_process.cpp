#include "streaming/task_process.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <format>

namespace apps::streaming {
namespace {

using namespace std::chrono_literals;

/// Hadoop accepts a command that stops reading if the remaining input fits in its write buffer.
constexpr std::uint64_t max_unread_bytes = 128 * 1024;
/// How long a command's descendants may keep its output open after it exits.
constexpr auto output_close_timeout = 1s;
/// The maximum interval between calls to Job::poll(), which serves the other ranks.
constexpr auto poll_timeout = 2ms;
constexpr std::size_t max_error_line_bytes = 65'536;

/// Whether a scheduler or a user may have sent `signal`. The output is then truncated, and must
/// never be committed.
bool is_external_signal(int signal) {
  return std::ranges::count(std::array{SIGHUP, SIGINT, SIGKILL, SIGTERM, SIGUSR1}, signal) != 0;
}

}  // namespace

TaskProcess::TaskProcess(const mr::Job& job, const Plan& plan, const TaskSandbox& sandbox,
                         const Program& program, mr::Counters& counters, OutputCallback on_output)
    : job_(job),
      plan_(plan),
      sandbox_(sandbox),
      program_(program),
      on_output_(std::move(on_output)),
      log_(plan.reporter_prefix, counters) {
  mr::SpawnOptions options = sandbox.make_spawn_options(program);
  options.descriptors = pipes_.get_child_descriptors();
  sandbox.set_watched_process(process_.emplace(options));
  pipes_.close_output_ends();
}

bool TaskProcess::write(InputRange bytes) {
  if (!flush_input()) return false;
  unsent_ = bytes;
  return flush_input();
}

bool TaskProcess::write_async(mr::Buffer& bytes) {
  if (!flush_input()) return false;
  std::swap(bytes, async_buffer_);
  bytes.clear();
  unsent_ = InputRange::from_memory(async_buffer_.view());
  const std::string_view lines = pipes_.output_lines.take_lines();
  if (!io_thread_) io_thread_.emplace(sandbox_.cpus());
  async_exchange_ = io_thread_->submit(
      std::packaged_task<bool()>([this] { return pipes_.exchange(unsent_, poll_timeout); }));
  deliver_output(lines);
  return true;
}

std::uint64_t TaskProcess::finish() {
  flush_input();
  pipes_.close_input();
  while (!status_) poll_pipes();
  // The timeout applies only to waiting; data that is already in the pipes is always read.
  for (const auto deadline = Clock::now() + output_close_timeout;
       pipes_.has_open_output() && Clock::now() < deadline;)
    poll_pipes();
  kill();
  while (pipes_.read_available()) {
    deliver_output(pipes_.output_lines.take_lines());
    log_errors();
  }
  pipes_.output_lines.end_line();
  deliver_output(pipes_.output_lines.take_lines());
  pipes_.error_lines.end_line();
  log_errors();

  if (*status_ < 0 && (plan_.fails_on_nonzero_exit || is_external_signal(-*status_)))
    fail(std::format("was killed by signal {} ({})", -*status_, strsignal(-*status_)));
  if (*status_ > 0 && plan_.fails_on_nonzero_exit)
    fail(std::format("exited with status {}", *status_));
  const bool may_exit_early =
      program_.role == "mapper" && lines_written_ >= plan_.min_records_for_early_exit;
  if (!may_exit_early && discarded_bytes_ + pipes_.get_unread_input_size() > max_unread_bytes)
    fail("exited before reading all its input");
  log_.flush();
  return lines_written_;
}

/// Writes all pending input to the pipe. The return value is that of write().
bool TaskProcess::flush_input() {
  if (async_exchange_.valid()) finish_exchange(async_exchange_.get());
  while (unsent_.size != 0 && !status_) poll_pipes();
  discarded_bytes_ += std::exchange(unsent_, {}).size;
  return discarded_bytes_ <= max_unread_bytes;
}

void TaskProcess::poll_pipes() {
  deliver_output(pipes_.output_lines.take_lines());
  // A command that has just closed its output is about to exit, which poll() cannot detect.
  const bool is_exiting = !pipes_.has_open_output() && Clock::now() - last_progress_ < 5ms;
  finish_exchange(pipes_.exchange(unsent_, is_exiting ? 50us : poll_timeout));
}

/// Handles standard error, process exit and the task timeout after an exchange. Standard output is
/// delivered separately, so that its processing can overlap the next exchange.
void TaskProcess::finish_exchange(bool has_progress) {
  log_errors();
  const auto now = Clock::now();
  if (has_progress) last_progress_ = now;
  if (has_progress && now - last_status_check_ < poll_timeout / 2) return;
  last_status_check_ = now;
  sandbox_.reap_orphans(*process_);
  if (!status_) status_ = process_->status();
  if (!has_progress && !status_) check_timeout();
  job_.poll();
}

void TaskProcess::deliver_output(std::string_view lines) {
  if (!lines.empty()) lines_written_ += on_output_(lines);
}

void TaskProcess::log_errors() {
  LineBuffer& errors = pipes_.error_lines;
  if (errors.get_partial_line_size() > max_error_line_bytes) errors.end_line();
  if (const std::string_view lines = errors.take_lines(); !lines.empty()) log_.add_lines(lines);
  log_.flush_if_due();
}

/// Consuming input counts as progress, even if the pipe has not yet become writable.
void TaskProcess::check_timeout() {
  const std::size_t unread = pipes_.get_unread_input_size();
  if (std::exchange(last_unread_size_, unread) != unread) last_progress_ = Clock::now();
  const auto idle_time =
      std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - last_progress_);
  if (plan_.timeout == 0ms || idle_time <= plan_.timeout) return;
  pipes_.error_lines.end_line();
  log_errors();
  fail(std::format("timed out: it neither read nor wrote for {} ms (mapreduce.task.timeout)",
                   plan_.timeout.count()));
}

void TaskProcess::kill() {
  if (!process_) return;
  process_.reset();
  sandbox_.kill_descendants();
}

void TaskProcess::fail(std::string_view reason) {
  throw AttemptFailed{std::format("the {} `{}` {}", program_.role, program_.command, reason),
                      log_.format_failure_details()};
}

}  // namespace apps::streaming
