// Sums the ranks' progress along a tree, so that no rank has more than 16 senders. Nothing here
// communicates.
#pragma once

#include <array>
#include <cstdint>

namespace millrace {

/// The progress of a subtree of ranks in one phase.
struct ProgressCounters {
  /// All ranks number their phases identically.
  std::uint64_t phase_id = 0;
  std::uint64_t total = 0;
  std::uint64_t done = 0;
  /// The part of `done` that was restored from a checkpoint.
  std::uint64_t restored = 0;
};

/// The latest counters of one rank's children.
class ProgressTree {
 public:
  static constexpr int fan_in = 16;

  /// `rank` must not be 0.
  static int get_parent(int rank) { return (rank - 1) / fan_in; }

  void update_child(int child, const ProgressCounters& counters) {
    children_[static_cast<std::size_t>((child - 1) % fan_in)] = counters;
  }

  /// Returns the sum of `local` and the counters of the children that are in the same phase.
  ProgressCounters add_children(ProgressCounters local) const {
    for (const ProgressCounters& child : children_) {
      if (child.phase_id != local.phase_id) continue;
      local.total += child.total;
      local.done += child.done;
      local.restored += child.restored;
    }
    return local;
  }

 private:
  std::array<ProgressCounters, fan_in> children_{};
};

}  // namespace millrace
