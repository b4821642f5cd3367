#include "millrace/checkpoint/recovery_cursor.hpp"

#include <format>

#include "millrace/checkpoint/recovery.hpp"

namespace millrace {

RecoveryCursor::RecoveryCursor(Communicator& communicator, ShuffleContext& shuffle_context,
                               StateRegistry& state_registry, ActionLog& action_log)
    : communicator_(communicator),
      state_registry_(state_registry),
      action_log_(action_log),
      results_(state_registry, shuffle_context) {
  results_.defer_sealing_until_save();
}

void RecoveryCursor::start(const StagingDirectory& directory, const JobFingerprint& job,
                           LogCallback log_message) {
  directory_ = &directory;
  log_message_ = std::move(log_message);
  auto [saved, rejection_reason] = find_recoverable_checkpoint(
      communicator_, directory, state_registry_.get_checkpoint_store(), job);
  if (!rejection_reason.empty()) {
    log_message_(std::format("ignoring {} checkpoint in {}: {}", saved ? "the latest" : "the",
                             directory.get_display_path(), rejection_reason),
                 true);
  }
  if (!saved) return;
  state_registry_.restore_state(std::move(saved->states));
  action_log_.restore_state(*saved);
  must_rerun_ = find_actions_to_rerun(
      saved->actions, [&](auto state_id) { return state_registry_.has_saved_state(state_id); });
  results_.finish(CheckpointedState::RedistributionPolicy::to_root);
  for (const SegmentStore::Segment result : results_.list_segments())
    restored_results_[SegmentStore::get_segment_number(result)].assign(result.begin(),
                                                                       result.end());
  restored_ = std::move(saved);
}

void RecoveryCursor::begin_action(CheckpointedState* result) {
  if (is_before_checkpoint()) validate_action_sequence();
  if (!is_before_checkpoint()) return;
  reruns_action_ = must_rerun_[action_log_.get_action_number() - 1];
  if (reruns_action_) return;
  has_skipped_ = true;
  action_log_.replay_counts();
  if (result != nullptr) state_registry_.mark_skipped(*result);
}

std::optional<std::string> RecoveryCursor::restore_result() {
  if (!restored_ || action_log_.get_action_number() >= restored_->actions.size())
    return std::nullopt;
  return results_.read_all(restored_results_[action_log_.get_action_number()]);
}

void RecoveryCursor::record_result(std::string_view bytes) {
  results_.begin_segment({action_log_.get_action_number()});
  results_.open_block().append(bytes);
  results_.end_item();
}

/// Discards the checkpointed state of this and all later actions if its fingerprint has changed.
void RecoveryCursor::validate_action_sequence() {
  const std::uint64_t action = action_log_.get_action_number();
  const bool is_valid = action <= restored_->actions.size() &&
                        restored_->actions[action - 1].fingerprint == action_log_.get_fingerprint();
  if (communicator_.all_reduce_sum(is_valid ? 0 : 1) == 0) {
    if (action == 1)
      log_message_(
          std::format("resuming from {} checkpointed in {}",
                      format_task_count(restored_->task_count), directory_->get_display_path()),
          false);
    return;
  }
  log_message_(
      std::format("ignoring {} checkpoint in {}: an input, or a value that the job broadcasts "
                  "to its ranks, has changed",
                  action == 1 ? "the" : "the later stages of the", directory_->get_display_path()),
      true);
  state_registry_.discard_restored_state(first_state_id_of_action_);
  results_.drop_segments_from(action);
  restored_.reset();
}

}  // namespace millrace
