#include "millrace/checkpoint/action_log.hpp"

#include <set>

#include "millrace/util/digest.hpp"

namespace millrace {

void ActionLog::depend_on_value(std::string_view bytes) {
  fingerprint_ = digest(bytes, fingerprint_ + 1);
}

void ActionLog::begin_action(bool is_repeated, std::uint64_t result) {
  actions_.push_back({fingerprint_, is_repeated, result, {}});
  recorded_counters_ = counters_;
}

void ActionLog::record_read(std::uint64_t state_id) {
  actions_.back().source_state_ids.push_back(state_id);
}

void ActionLog::record_counts() {
  for (const auto& [name, count] : counters_) {
    const auto [recorded, is_new] = recorded_counters_.try_emplace(name, 0);
    if (is_new || recorded->second != count)
      counts_[{get_action_number(), name.first, name.second}] +=
          count - std::exchange(recorded->second, count);
  }
}

void ActionLog::restore_state(const CheckpointManifest& saved) {
  for (const auto& [path, digest_value] : saved.files) depend_on_file({path, digest_value});
  for (const auto& [action, group, name, amount] : saved.counts)
    restored_counts_[{action, group, name}] += amount;
}

void ActionLog::replay_counts() {
  const auto end = restored_counts_.lower_bound({get_action_number() + 1, "", ""});
  for (auto next = restored_counts_.lower_bound({get_action_number(), "", ""}); next != end; ++next)
    counters_[{std::get<1>(next->first), std::get<2>(next->first)}] += next->second;
}

void ActionLog::fill_manifest(CheckpointManifest& manifest, bool with_actions) const {
  for (const auto& [path, digest_value] : files_) manifest.files.push_back({path, digest_value});
  if (with_actions) manifest.actions = actions_;
  for (const auto& [key, amount] : counts_)
    manifest.counts.push_back({std::get<0>(key), std::get<1>(key), std::get<2>(key), amount});
}

std::vector<bool> find_actions_to_rerun(const std::vector<ActionRecord>& actions,
                                        const std::function<bool(std::uint64_t)>& has_saved_state) {
  std::vector<bool> must_rerun(actions.size());
  std::set<std::uint64_t> required_state_ids;
  for (std::size_t i = actions.size(); i-- > 0;) {
    const ActionRecord& action = actions[i];
    must_rerun[i] = action.is_repeated || (required_state_ids.contains(action.result_state_id) &&
                                           !has_saved_state(action.result_state_id));
    if (must_rerun[i])
      required_state_ids.insert(action.source_state_ids.begin(), action.source_state_ids.end());
  }
  return must_rerun;
}

}  // namespace millrace
