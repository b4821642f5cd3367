#include "millrace/checkpoint/checkpoint_manager.hpp"

#include <algorithm>
#include <cstdlib>
#include <format>
#include <fstream>
#include <memory>

#include "millrace/checkpoint/recovery.hpp"
#include "millrace/os/signals.hpp"
#include "millrace/util/digest.hpp"
#include "millrace/util/error.hpp"

namespace millrace {
namespace {

/// The flags that are reduced over all ranks at the end of a phase.
constexpr unsigned checkpoint_flag = 1;
constexpr unsigned stop_flag = 2;
constexpr unsigned sigusr1_flag = 4;

std::string describe_irregular_file(const std::string& path) {
  return path + " is not a regular file";
}

/// Lets a batch script detect whether a run made progress.
void create_progress_marker() {
  if (const char* const path = std::getenv("MILLRACE_ADVANCED_FILE")) std::ofstream{path};
}

}  // namespace

CheckpointManager::CheckpointManager(Communicator& communicator, ShuffleContext& shuffle_context,
                                     Counters& counters)
    : communicator_(communicator),
      shuffle_context_(shuffle_context),
      state_registry_(communicator),
      action_log_(counters),
      recovery_cursor_(communicator, shuffle_context, state_registry_, action_log_) {}

CheckpointManager::~CheckpointManager() { finish(); }

void CheckpointManager::start(const StagingDirectory* directory, Settings settings) {
  directory_ = directory;
  settings_ = std::move(settings);
  poll_callback_.emplace(communicator_, [this] { poll_checkpoint(); });
  if (directory == nullptr) return;
  disabled_reason_.clear();
  state_registry_.open(*directory, shuffle_context_);
  recovery_cursor_.start(*directory, settings_.fingerprint, settings_.log_message);
}

void CheckpointManager::disable_checkpointing(std::string reason) {
  disabled_reason_ = std::move(reason);
  defer_termination(false);
}

void CheckpointManager::finish() {
  poll_callback_.reset();
  defer_termination(false);
}

void CheckpointManager::depend_on_file(const std::string& path) {
  if (!is_checkpointing() || action_log_.depends_on(path)) return;
  if (const auto digest_value = compute_file_fingerprint(path))
    return action_log_.depend_on_file({path, *digest_value});
  checkpoint_error_ = describe_irregular_file(path);
}

void CheckpointManager::depend_on_root_file(const std::string& path) {
  if (!is_checkpointing()) return;
  const auto [is_regular, digest_value] = communicator_.from_root([&] {
    const auto found = compute_file_fingerprint(path);
    return std::pair(found.has_value(), found.value_or(0));
  });
  if (!is_regular) return disable_checkpointing(describe_irregular_file(path));
  action_log_.depend_on_file({path, digest_value});
}

void CheckpointManager::depend_on_variable(std::string_view variable_description) {
  if (directory_ == nullptr || action_log_.get_action_number() == 0 || follows_repeated_action_)
    return;
  const auto reason = std::format("{} is not checkpointed", variable_description);
  if (recovery_cursor_.has_skipped()) discard_checkpoint_and_fail(reason);
  communicator_.barrier();
  if (communicator_.is_root() && is_checkpointing()) remove_manifests(directory_->path());
  disable_checkpointing(reason);
}

void CheckpointManager::run_action(const std::function<void()>& run, CheckpointedState* result) {
  if (!is_checkpointing() && !recovery_cursor_.get_restored()) return run();
  begin_action(false, result);
  run();
  action_log_.record_counts();
  recovery_cursor_.end_action();
}

void CheckpointManager::run_repeated_action(const std::function<void()>& run) {
  if (!is_checkpointing() && !recovery_cursor_.get_restored()) return run();
  begin_action(true, nullptr);
  recovery_cursor_.begin_phase();
  run_phase([&](TaskPhase& phase) {
    phase.forbid_cancellation();
    phase.begin_task();
    is_in_repeated_action_ = true;
    run();
    is_in_repeated_action_ = false;
    phase.end_task();
  });
  follows_repeated_action_ = true;
  recovery_cursor_.end_action();
}

void CheckpointManager::record_or_restore_result(std::string& bytes) {
  if (auto restored_bytes = recovery_cursor_.restore_result()) {
    bytes = std::move(*restored_bytes);
  } else if (is_checkpointing()) {
    recovery_cursor_.record_result(bytes);
  }
}

bool CheckpointManager::should_skip_phase(const CheckpointedState* source) {
  if (source != nullptr && is_checkpointing()) action_log_.record_read(source->get_id());
  if (!is_in_repeated_action_) recovery_cursor_.begin_phase();
  if (recovery_cursor_.should_skip_phase()) return true;
  if (source != nullptr && source->is_lost())
    discard_checkpoint_and_fail(
        "the job now reads a kept flow that was freed before the checkpoint");
  return false;
}

void CheckpointManager::run_phase(const std::function<void(TaskPhase&)>& work) {
  if (!is_checkpointing() || is_in_repeated_action_) {
    TaskPhase phase_without_checkpoints;
    return work(phase_without_checkpoints);
  }
  const auto& restored = recovery_cursor_.get_restored();
  TaskPhase phase(*this, recovery_cursor_.is_at_checkpoint() ? restored->progress : TaskProgress());
  if (recovery_cursor_.is_at_checkpoint()) {
    if (action_log_.get_action_number() != restored->actions.size())
      discard_checkpoint_and_fail(
          std::format("the checkpoint records {} actions, but this run executed {}",
                      restored->actions.size(), action_log_.get_action_number()));
    // Checkpoint immediately, so that a rank that never reaches a safe point does not keep the
    // others' checkpoints from reaching the quorum.
    phase.checkpoint_pending_work();
  }
  has_saved_in_phase_ = false;
  phase_ = &phase;
  const std::unique_ptr<TaskPhase*, void (*)(TaskPhase**)> phase_guard(
      &phase_, [](TaskPhase** pointer) { *pointer = nullptr; });
  try {
    work(phase);
  } catch (const TaskPhase::TaskCancelled&) {
    // The other ranks also proceed to end_phase().
  }
  end_phase(phase);
}

bool CheckpointManager::is_stopping() {
  if (is_checkpoint_signal_pending() || is_termination_pending() || deferred_exception_)
    communicator_.request_stop();
  return communicator_.is_stop_requested();
}

bool CheckpointManager::is_checkpoint_due() const {
  const auto now = Clock::now();
  return !recovery_cursor_.is_before_checkpoint() && now - last_save_ >= settings_.interval &&
         checkpoint_time_ <= settings_.max_time_fraction * (now - start_time_);
}

// This may run while the rank waits for others, where it must not throw.
void CheckpointManager::seal(const TaskProgress& progress, std::uint64_t new_task_count) {
  if (recovery_cursor_.is_before_checkpoint() || deferred_exception_) return;
  const auto start = Clock::now();
  TaskPhase* const active_phase = std::exchange(phase_, nullptr);
  try {
    state_registry_.seal();
    action_log_.record_counts();
    sealed_progress_ = progress;
    local_task_count_ += new_task_count;
    sealed_at_ = Clock::now();
    checkpoint_time_ += sealed_at_ - start;
  } catch (...) {
    deferred_exception_ = std::current_exception();
  }
  phase_ = active_phase;
}

void CheckpointManager::save() {
  if (recovery_cursor_.is_before_checkpoint() || deferred_exception_) return;
  has_saved_in_phase_ = true;
  const auto start = Clock::now();
  TaskPhase* const active_phase = std::exchange(phase_, nullptr);
  try {
    if (checkpoint_error_.empty()) settings_.measure_save([this] { write_checkpoint(); });
  } catch (const Error& error) {
    checkpoint_error_ = error.what();
  } catch (const std::filesystem::filesystem_error& error) {
    checkpoint_error_ = error.what();
  } catch (...) {
    deferred_exception_ = std::current_exception();
  }
  if (!checkpoint_error_.empty()) state_registry_.get_checkpoint_store().abandon();
  phase_ = active_phase;
  const auto duration = Clock::now() - start;
  checkpoint_time_ += duration;
  last_save_ = sealed_at_ + duration;
}

void CheckpointManager::write_checkpoint() {
  const auto& restored = recovery_cursor_.get_restored();
  const bool is_first = recovery_cursor_.get_phase() == 1 && !restored;
  CheckpointManifest manifest{
      .attempt = get_attempt(),
      .phase = recovery_cursor_.get_phase(),
      .quorum = is_first ? 1 : static_cast<std::uint64_t>(communicator_.size()),
      .task_count = local_task_count_,
      .fingerprint = settings_.fingerprint,
      .progress = sealed_progress_,
      .states = state_registry_.save()};
  manifest.fingerprint.program = compute_program_digest();
  action_log_.fill_manifest(manifest, communicator_.is_root());
  if (communicator_.is_root() && restored) {
    manifest.task_count += restored->task_count;
    if (recovery_cursor_.is_at_checkpoint()) manifest.progress.add(restored->progress);
  }
  write_manifest(directory_->path(), communicator_.rank(), manifest);
  if (communicator_.is_root() && local_task_count_ != 0) create_progress_marker();
}

void CheckpointManager::poll_checkpoint() {
  if (phase_ != nullptr) return phase_->poll_checkpoint();
  if (is_checkpointing() || !is_checkpoint_signal_pending() || std::exchange(has_warned_, true))
    return;
  settings_.log_message(
      "ignoring SIGUSR1, because the job cannot be checkpointed: " + disabled_reason_, true);
}

void CheckpointManager::begin_action(bool is_repeated, CheckpointedState* result) {
  defer_termination(is_checkpointing());
  follows_repeated_action_ = false;
  action_log_.begin_action(is_repeated, result != nullptr ? result->get_id() : 0);
  recovery_cursor_.begin_action(result);
}

void CheckpointManager::end_phase(TaskPhase& phase) {
  const unsigned flags = communicator_.all_reduce_or([&] {
    return (has_saved_in_phase_ || is_checkpoint_due() ? checkpoint_flag : 0U) |
           (is_stopping() ? stop_flag : 0U) | (is_checkpoint_signal_pending() ? sigusr1_flag : 0U);
  });
  if (flags == 0) return;
  phase.checkpoint_pending_work();
  phase_ = nullptr;
  if (deferred_exception_) std::rethrow_exception(deferred_exception_);
  const auto cleanup_start = Clock::now();
  const auto error_messages = communicator_.gather(checkpoint_error_);
  const auto [error_message, tasks] = communicator_.from_root([&] {
    const auto first =
        std::ranges::find_if(error_messages, [](auto& text) { return !text.empty(); });
    return first != error_messages.end() ? std::pair(*first, std::uint64_t{0})
                                         : std::pair(std::string(), remove_obsolete_checkpoints());
  });
  last_save_ = Clock::now();
  checkpoint_time_ += last_save_ - cleanup_start;
  if ((flags & stop_flag) == 0) {
    if (error_message.empty()) return;
    settings_.log_message("continuing without checkpoints: " + error_message, true);
    return disable_checkpointing(error_message);
  }
  if (!error_message.empty())
    throw Error("stopped by a signal, and the checkpoint failed: " + error_message);
  throw Error(
      std::format("stopped; checkpointed {}; rerun the command to resume",
                  tasks == 0 ? "no new tasks"
                             : format_task_count(tasks) + " in " + directory_->get_display_path()),
      (flags & sigusr1_flag) != 0 ? resumable_exit_status : 1);
}

std::uint64_t CheckpointManager::remove_obsolete_checkpoints() const {
  directory_->check_owned();
  const auto saved = find_latest_checkpoint(directory_->path()).manifest;
  if (!saved || saved->attempt != get_attempt()) return 0;
  remove_obsolete_files(directory_->path(), *saved, get_attempt(), true);
  const auto& restored = recovery_cursor_.get_restored();
  if (saved->task_count == 0 ||
      (restored && saved->task_count == restored->task_count && saved->phase == restored->phase))
    return 0;
  create_progress_marker();
  return saved->task_count;
}

void CheckpointManager::discard_checkpoint_and_fail(std::string_view reason) {
  communicator_.from_root([&] {
    remove_manifests(directory_->path());
    return Nothing();
  });
  throw Error(std::format("cannot resume: {}; checkpoint {} was deleted, so rerun the command",
                          reason, directory_->get_display_path()),
              resumable_exit_status);
}

}  // namespace millrace
