// Records a job's actions, dependencies and counter increments for validation and replay on resume.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "millrace/checkpoint/manifest.hpp"
#include "millrace/util/counters.hpp"

namespace millrace {

/// The log of one rank. Nothing here communicates.
class ActionLog {
 public:
  /// Borrows `counters`.
  explicit ActionLog(Counters& counters) : counters_(counters) {}

  bool depends_on(const std::string& path) const { return files_.contains(path); }
  void depend_on_file(const FileFingerprint& file) {
    files_.try_emplace(file.path, file.digest_value);
  }
  void depend_on_value(std::string_view bytes);
  std::uint64_t get_fingerprint() const { return fingerprint_; }

  /// The number of the current action, starting at 1.
  std::uint64_t get_action_number() const { return actions_.size(); }
  void begin_action(bool is_repeated, std::uint64_t result);
  void record_read(std::uint64_t state_id);
  /// Attributes the counter increments since the last call to the current action.
  void record_counts();

  /// Adopts the files and counts of a checkpoint. Only one rank calls it.
  void restore_state(const CheckpointManifest& saved);
  /// Adds the checkpointed increments of the current action to the counters.
  void replay_counts();

  /// Stores the files, the counts and optionally the actions, which are the same on all ranks.
  void fill_manifest(CheckpointManifest& manifest, bool with_actions) const;

 private:
  using Counts = std::map<std::tuple<std::uint64_t, std::string, std::string>, std::uint64_t>;

  Counters& counters_;
  Counters recorded_counters_;
  Counts counts_;
  Counts restored_counts_;
  std::map<std::string, std::uint64_t> files_;
  std::uint64_t fingerprint_ = 0;
  std::vector<ActionRecord> actions_;
};

/// Returns for each checkpointed action whether it must be re-executed: it is a repeated action, or
/// a re-executed action reads its result and `has_saved_state(state_id)` is false for that.
std::vector<bool> find_actions_to_rerun(const std::vector<ActionRecord>& actions,
                                        const std::function<bool(std::uint64_t)>& has_saved_state);

}  // namespace millrace
