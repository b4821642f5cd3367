// A fixed-size record of a rank's phases over time.
#pragma once

#include <string>
#include <vector>

#include "millrace/metrics/phase.hpp"

namespace millrace {

/// Divides time into at most `max_slots` slots, whose duration doubles when all are used.
class Timeline {
 public:
  /// `max_slots` is even.
  explicit Timeline(std::size_t max_slots) : max_slots_(max_slots) {}

  /// Charges `phase` with the interval from the previous call, or from 0, to `seconds`.
  void extend(Phase phase, double seconds);

  double slot_seconds() const { return slot_seconds_; }

  /// Returns one of `phase_letters` per slot, run-length encoded as in `p12m3ws`. Phases that share
  /// slots alternate by error diffusion, so that each gets letters in proportion to its time.
  std::string encode_phases() const;

 private:
  void double_slot_duration();

  std::size_t max_slots_;
  double slot_seconds_ = 1.0 / 16384;
  double end_seconds_ = 0;
  std::vector<SecondsByPhase> slots_;
};

}  // namespace millrace
