#include "millrace/metrics/timeline.hpp"

#include <algorithm>
#include <optional>

namespace millrace {

void Timeline::extend(Phase phase, double seconds) {
  while (seconds > slot_seconds_ * static_cast<double>(max_slots_)) double_slot_duration();
  while (end_seconds_ < seconds) {
    const double slot_end = slot_seconds_ * static_cast<double>(slots_.size());
    if (end_seconds_ >= slot_end) {
      slots_.emplace_back();
    } else {
      const double until = std::min(seconds, slot_end);
      slots_.back()[get_index(phase)] += until - end_seconds_;
      end_seconds_ = until;
    }
  }
}

void Timeline::double_slot_duration() {
  std::vector<SecondsByPhase> merged_slots((slots_.size() + 1) / 2);
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    for (std::size_t phase = 0; phase < phase_count; ++phase)
      merged_slots[slot / 2][phase] += slots_[slot][phase];
  }
  slots_ = std::move(merged_slots);
  slot_seconds_ *= 2;
}

std::string Timeline::encode_phases() const {
  std::string slot_letters;
  SecondsByPhase unassigned_seconds{};
  for (const SecondsByPhase& slot : slots_) {
    std::optional<std::size_t> chosen;
    for (std::size_t phase = 0; phase < phase_count; ++phase) {
      unassigned_seconds[phase] += slot[phase];
      if (slot[phase] > 0 && (!chosen || unassigned_seconds[phase] > unassigned_seconds[*chosen]))
        chosen = phase;
    }
    unassigned_seconds[*chosen] -= slot_seconds_;
    slot_letters += phase_letters[*chosen];
  }
  std::string encoded;
  for (std::size_t begin = 0, end = 0; begin < slot_letters.size(); begin = end) {
    end = std::min(slot_letters.find_first_not_of(slot_letters[begin], begin), slot_letters.size());
    if (end - begin > 1) encoded += std::to_string(end - begin);
    encoded += slot_letters[begin];
  }
  return encoded;
}

}  // namespace millrace
