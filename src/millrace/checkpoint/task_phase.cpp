#include "millrace/checkpoint/task_phase.hpp"

#include <algorithm>
#include <utility>

namespace millrace {
namespace {

using namespace std::chrono_literals;

/// A task that takes longer is followed by a checkpoint, because the next one may exceed the stop
/// timeout, which would lose all tasks since the last checkpoint.
constexpr auto slow_task_threshold = 10s;
/// Timeout for reaching a safe point after a checkpoint request. On expiry, the state at the start
/// of the phase is written.
constexpr auto safepoint_timeout = 200ms;
/// Timeouts for reaching a safe point after a stop request. The short one applies if cancellation
/// loses only the current task.
constexpr auto short_stop_timeout = 500ms;
constexpr auto long_stop_timeout = 30s;

}  // namespace

TaskPhase::TaskPhase(CheckpointWriter& writer, TaskProgress restored)
    : writer_(&writer), restored_(std::move(restored)) {
  writer_->seal(local_progress_, 0);
}

void TaskPhase::begin_task() {
  if (writer_ == nullptr) return;
  is_in_task_ = false;
  const bool is_stopping = writer_->is_stopping();
  if (is_stopping || writer_->is_checkpoint_due() ||
      Clock::now() - last_safepoint_time_ > slow_task_threshold)
    checkpoint_pending_work();
  if (is_stopping && is_cancellable_) throw TaskCancelled();
  is_in_task_ = true;
  request_time_.reset();
  last_safepoint_time_ = Clock::now();
}

void TaskPhase::end_task(std::optional<std::uint64_t> task) {
  if (writer_ == nullptr) return;
  is_in_task_ = has_partial_task_ = false;
  ++new_task_count_;
  local_progress_.partial_tasks.clear();
  if (!task) return;
  if (local_progress_.completed_ranges.empty() ||
      local_progress_.completed_ranges.back().end != *task)
    local_progress_.completed_ranges.push_back({*task, *task});
  ++local_progress_.completed_ranges.back().end;
}

void TaskPhase::enter_safepoint() {
  has_partial_task_ = true;
  begin_task();
}

void TaskPhase::enter_safepoint_at(std::uint64_t task, std::uint64_t offset) {
  local_progress_.partial_tasks = {{task, offset}};
  enter_safepoint();
}

void TaskPhase::poll_checkpoint() {
  if (writer_ == nullptr) return;
  const bool is_stopping = writer_->is_stopping();
  if (!is_stopping && !writer_->is_checkpoint_due()) return;
  if (!is_in_task_) return checkpoint_pending_work();
  poll_countdown_ = 1;
  if (!request_time_) request_time_ = Clock::now();
  const auto elapsed = Clock::now() - *request_time_;
  if (elapsed > safepoint_timeout) checkpoint_pending_work();
  const bool has_unsaved_work = !has_saved_ || new_task_count_ != 0 || has_partial_task_;
  if (is_stopping && is_cancellable_ &&
      elapsed > (has_unsaved_work ? long_stop_timeout : short_stop_timeout))
    throw TaskCancelled();
}

void TaskPhase::checkpoint_pending_work() {
  if (!is_in_task_ && (new_task_count_ != 0 || has_partial_task_)) {
    const bool has_partial_task = std::exchange(has_partial_task_, false);
    writer_->seal(local_progress_, std::exchange(new_task_count_, 0) + (has_partial_task ? 1 : 0));
  } else if (has_saved_ || !has_initial_state_) {
    return;
  }
  has_saved_ = true;
  writer_->save();
}

void TaskPhase::reset_poll_countdown() {
  const auto now = Clock::now();
  const bool is_below_interval = now - std::exchange(last_poll_time_, now) < 1ms;
  poll_countdown_ = poll_stride_ =
      std::clamp<std::uint32_t>(is_below_interval ? 2 * poll_stride_ : poll_stride_ / 4, 1, 256);
}

}  // namespace millrace
