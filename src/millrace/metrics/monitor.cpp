#include "millrace/metrics/monitor.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <utility>

#include "millrace/shuffle/merge.hpp"
#include "millrace/storage/memory_budget.hpp"

namespace millrace {
namespace {

/// Reading the resident set size takes tens of microseconds, which would slow a loop of tiny
/// stages.
constexpr double memory_sample_seconds = 0.02;

/// With more ranks, each keeps less detail, so that the report stays a few megabytes.
bool has_many_ranks(const Communicator& communicator) { return communicator.size() > 1024; }

std::uint64_t read_resident_bytes() {
  std::uint64_t mapped_pages = 0;
  std::uint64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * static_cast<std::uint64_t>(getpagesize());
}

/// Ignores errors, because a failed progress message must not fail the job.
void write_to_standard_error(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stderr);
}

}  // namespace

Monitor::Monitor(Communicator& communicator, bool shows_progress,
                 std::function<std::uint64_t()> get_spilled_bytes)
    : communicator_(communicator),
      get_spilled_bytes_(std::move(get_spilled_bytes)),
      stages_(has_many_ranks(communicator) ? 6 : 20),
      timeline_(has_many_ranks(communicator) ? 512 : 1024),
      shows_progress_(shows_progress) {
  communicator_.set_wait_observer(this);
}

Monitor::~Monitor() {
  hide_progress();
  communicator_.set_wait_observer(nullptr);
}

Phase Monitor::enter(Phase phase) {
  const double now = seconds();
  charge_time(phase_, now);
  sample_memory(now);
  return std::exchange(phase_, phase);
}

void Monitor::begin_work(Phase phase, std::uint64_t local_amount, Unit unit) {
  enter(phase);
  counters_ = {.phase_id = counters_.phase_id + 1, .total = local_amount};
  status_ = {.stage = stages_.current().last,
             .phase = phase,
             .unit = unit,
             .work_start_seconds = charged_seconds_};
}

void Monitor::advance_restored(std::uint64_t amount) {
  counters_.done += amount;
  counters_.restored += amount;
}

void Monitor::begin_flow() {
  if (std::exchange(has_flow_, true)) begin_stage();
  enter(Phase::map);
}

void Monitor::begin_map(std::uint64_t local_amount, Unit unit) {
  if (has_shuffled_) begin_stage();
  begin_work(Phase::map, local_amount, unit);
}

void Monitor::record_split(double seconds, std::string_view file, std::uint64_t bytes,
                           bool is_whole_file) {
  StageMetrics& stage = stages_.current();
  stage.input_bytes += bytes;
  if (seconds > stage.slowest_split.seconds)
    stage.slowest_split = {seconds, std::string(file), bytes, is_whole_file};
}

void Monitor::begin_shuffle(std::uint64_t mapped_bytes) {
  if (has_shuffled_) begin_stage();
  has_shuffled_ = true;
  stages_.current().mapped_bytes = mapped_bytes;
  initial_sent_bytes_ = communicator_.get_exchange().get_sent_bytes();
  // The part that stays on this rank is not known yet, and is estimated as 1 / rank count.
  begin_work(Phase::shuffle,
             mapped_bytes - mapped_bytes / static_cast<unsigned>(communicator_.size()));
}

void Monitor::begin_reduce(std::uint64_t reduced_bytes) {
  stages_.current().reduced_bytes = reduced_bytes;
  begin_work(Phase::reduce, reduced_bytes);
}

void Monitor::watch(GroupReader& groups, Weight weight, KeyFormatter key_formatter) {
  const auto record_keys = [this, weight](const HotKeyTracker& keys) {
    StageMetrics& stage = stages_.current();
    stage.keys.add(
        {stage.last, weight, keys.get_key_count(), keys.get_total_weight(), keys.get_hot_keys()});
  };
  groups.watch({.weight = weight,
                .keys = HotKeyTracker(std::move(key_formatter)),
                .on_progress = [this](std::uint64_t bytes) { advance(bytes); },
                .on_finish = record_keys});
}

void Monitor::log_message(std::string_view line) {
  erase_progress_line();
  if (communicator_.is_root()) write_to_standard_error(std::string(line) + '\n');
}

void Monitor::hide_progress() {
  shows_progress_ = false;
  erase_progress_line();
}

RankHistory Monitor::get_history() {
  memory_sample_time_ = -1;
  update_stage_metrics();
  return {stages_.entries(), timeline_.slot_seconds(), timeline_.encode_phases()};
}

void Monitor::tick(Clock::time_point now) {
  const double seconds = get_elapsed_seconds(now);
  if (seconds < next_tick_) return;
  next_tick_ = seconds + tick_seconds;
  sample_memory(seconds);
  if (shows_progress_) display_progress(seconds);
}

void Monitor::waited(Clock::time_point from, Clock::time_point until) {
  if (phase_ == Phase::shuffle || phase_ == Phase::saving) return;
  // `charged_seconds_` is after `from` if the rank wrote a checkpoint during the wait.
  charge_time(phase_, std::max(get_elapsed_seconds(from), charged_seconds_));
  charge_time(Phase::waiting, std::max(get_elapsed_seconds(until), charged_seconds_));
}

double Monitor::get_elapsed_seconds(Clock::time_point time) const {
  return std::chrono::duration<double>(time - start_).count();
}

void Monitor::charge_time(Phase phase, double until) {
  stages_.current().seconds[get_index(phase)] += until - std::exchange(charged_seconds_, until);
  timeline_.extend(phase, until);
}

void Monitor::begin_stage() {
  update_stage_metrics();
  stages_.begin_next(charged_seconds_);
  has_shuffled_ = false;
}

void Monitor::update_stage_metrics() {
  enter(phase_);
  StageMetrics& stage = stages_.current();
  const std::uint64_t spilled = get_spilled_bytes_();
  stage.spilled_bytes += spilled - std::exchange(recorded_spill_bytes_, spilled);
  stage.peak_bytes = std::max(stage.peak_bytes, resident_bytes_);
}

/// The kernel reports only the peak of the entire process. That is exact for a stage that raises
/// it; any other stage gets the maximum of its samples.
void Monitor::sample_memory(double now) {
  if (now < memory_sample_time_ + memory_sample_seconds) return;
  memory_sample_time_ = now;
  resident_bytes_ = read_resident_bytes();
  const std::uint64_t peak = get_peak_resident_bytes();
  std::uint64_t& stage_peak_bytes = stages_.current().peak_bytes;
  stage_peak_bytes = std::max(stage_peak_bytes, peak > peak_bytes_ ? peak : resident_bytes_);
  peak_bytes_ = std::max(peak_bytes_, peak);
}

void Monitor::display_progress(double now) {
  if (phase_ == Phase::shuffle)
    counters_.done =
        counters_.restored + communicator_.get_exchange().get_sent_bytes() - initial_sent_bytes_;
  JobStatus status = status_;
  status.seconds = now;
  status.counters = communicator_.reduce_progress(counters_);
  if (!communicator_.is_root()) return;
  // If rank 0 has finished a phase and is waiting, it still shows the other ranks' progress in it.
  const bool is_in_progress = status.counters.done < status.counters.total;
  const std::uint64_t stage = stages_.current().last;
  const bool has_left_phase = phase_ != status.phase || stage != status.stage;
  if (phase_ == Phase::saving || (has_left_phase && !is_in_progress)) {
    status.stage = stage;
    status.phase = phase_;
    status.counters.total = 0;
  }
  if (!std::exchange(has_detected_terminal_, true)) terminal_ = Terminal::open_standard_error();
  if (terminal_) {
    terminal_->write(progress_.update(status, terminal_->width()));
  } else {
    write_to_standard_error(progress_.update(status, std::nullopt));
  }
}

void Monitor::erase_progress_line() {
  if (terminal_) terminal_->write(progress_.erase());
}

}  // namespace millrace
