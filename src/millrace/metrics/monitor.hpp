// Per-rank timing, memory and progress measurement.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/metrics/progress.hpp"
#include "millrace/metrics/stage_log.hpp"
#include "millrace/metrics/terminal.hpp"
#include "millrace/metrics/timeline.hpp"
#include "millrace/mpi/communicator.hpp"
#include "millrace/shuffle/hot_key_tracker.hpp"

namespace millrace {

class GroupReader;

/// The measurements of one rank.
struct RankHistory {
  std::vector<StageMetrics> stages;
  double slot_seconds = 0;
  /// See Timeline::encode_phases().
  std::string timeline;
};

/// Measures one rank for the report, and displays the progress of the entire job.
///
/// No call blocks on another rank, but all ranks must make the `begin_` and `end_` calls in the
/// same order. Time spent waiting in the Communicator is recorded automatically.
class Monitor final : private Communicator::WaitObserver {
 public:
  /// Starts in Phase::plan. `get_spilled_bytes()` returns this rank's cumulative spill size.
  Monitor(Communicator& communicator, bool shows_progress,
          std::function<std::uint64_t()> get_spilled_bytes);
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  ~Monitor();

  /// Charges this rank's time to `phase` from now on. Returns the previous phase.
  Phase enter(Phase phase);

  /// Runs `work()` in `phase`, such as Phase::saving, and then restores the previous phase.
  template <class Work>
  void run_in_phase(Phase phase, Work&& work) {
    const Phase previous_phase = enter(phase);
    work();
    enter(previous_phase);
  }

  /// Enters `phase` and resets the progress counters; all ranks must have finished the previous
  /// work. The total is the sum of `local_amount` over the ranks, whichever rank does the work.
  void begin_work(Phase phase, std::uint64_t local_amount, Unit unit = Unit::bytes);

  /// Adds `amount` to the work that this rank has completed.
  void advance(std::uint64_t amount) { counters_.done += amount; }

  /// Adds `amount` of work that was restored from a checkpoint; only one rank may report it. It
  /// counts toward the percentage but not the rate.
  void advance_restored(std::uint64_t amount);

  /// Starts a new stage in Phase::map.
  void begin_flow();
  void end_flow() { enter(Phase::program); }

  /// Like begin_work(), for one of a flow's sources. After a shuffle, that starts a new stage.
  void begin_map(std::uint64_t local_amount, Unit unit);

  /// Records a mapped split. Only the slowest of each stage is retained.
  void record_split(double seconds, std::string_view file, std::uint64_t bytes, bool is_whole_file);

  /// A stage has at most one shuffle, so a second shuffle starts a new stage.
  void begin_shuffle(std::uint64_t mapped_bytes);
  void begin_reduce(std::uint64_t reduced_bytes);

  /// Observes `groups` for progress, and records their hot keys at the end. A stage may observe
  /// several readers in sequence.
  void watch(GroupReader& groups, Weight weight, KeyFormatter key_formatter);

  /// Erases the progress line and prints `line` to standard error, on rank 0 only.
  void log_message(std::string_view line);
  void warn(std::string_view text) { log_message(std::string("millrace: warning: ").append(text)); }

  /// Erases the progress line and disables further updates.
  void hide_progress();

  /// Returns the time since construction.
  double seconds() const { return get_elapsed_seconds(Clock::now()); }

  /// Returns the measurements up to the present.
  RankHistory get_history();

 private:
  using Clock = std::chrono::steady_clock;

  void tick(Clock::time_point now) override;
  void waited(Clock::time_point from, Clock::time_point until) override;

  double get_elapsed_seconds(Clock::time_point time) const;
  void charge_time(Phase phase, double until);
  void begin_stage();
  void update_stage_metrics();
  void sample_memory(double now);
  void display_progress(double now);
  void erase_progress_line();

  Communicator& communicator_;
  std::function<std::uint64_t()> get_spilled_bytes_;
  Clock::time_point start_ = Clock::now();
  StageLog stages_;
  Timeline timeline_;
  Phase phase_ = Phase::plan;
  double charged_seconds_ = 0;
  bool has_flow_ = false;
  bool has_shuffled_ = false;
  std::uint64_t recorded_spill_bytes_ = 0;

  double memory_sample_time_ = -1;
  std::uint64_t resident_bytes_ = 0;
  std::uint64_t peak_bytes_ = 0;

  bool shows_progress_;
  static constexpr double tick_seconds = 0.2;
  double next_tick_ = tick_seconds;
  ProgressCounters counters_;
  /// Set by begin_work().
  JobStatus status_;
  std::uint64_t initial_sent_bytes_ = 0;
  Progress progress_;
  bool has_detected_terminal_ = false;
  std::optional<Terminal> terminal_;
};

}  // namespace millrace
