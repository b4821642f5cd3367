// The phases to which a rank's time is charged.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace millrace {

enum class Phase {
  plan,
  cache,
  map,
  shuffle,
  /// Includes the operators fused after the reducer: the output writer or the next stage's mapper.
  reduce,
  /// Writing a checkpoint.
  saving,
  commit,
  /// User code between stages.
  program,
  /// Waiting for other ranks, except within a shuffle or a checkpoint.
  waiting,
};

inline constexpr std::size_t phase_count = 9;

/// The names in the report, indexed by Phase.
inline constexpr std::array<std::string_view, phase_count> phase_names{
    "plan", "cache", "map", "shuffle", "reduce", "saving", "commit", "program", "waiting"};

/// The codes in a timeline, indexed by Phase.
inline constexpr std::string_view phase_letters = "pkmsrvcow";

constexpr std::size_t get_index(Phase phase) { return static_cast<std::size_t>(phase); }

using SecondsByPhase = std::array<double, phase_count>;

}  // namespace millrace
