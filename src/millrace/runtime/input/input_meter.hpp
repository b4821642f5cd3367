// Reports the progress of a scan to the Monitor.
#pragma once

#include <cstdint>
#include <functional>

#include "millrace/metrics/monitor.hpp"
#include "millrace/runtime/input/input_set.hpp"

namespace millrace {

/// It also reports progress within a split, which may be an entire compressed file.
class InputMeter {
 public:
  /// Collective: begins the map phase of `input`.
  InputMeter(Communicator& communicator, Monitor& monitor, const InputSet& input);
  InputMeter(const InputMeter&) = delete;
  InputMeter& operator=(const InputMeter&) = delete;

  /// Calls `map` with a copy of `reader` whose reads are metered.
  void measure_split(const SplitReader& reader, const std::function<void(SplitReader&)>& map);

 private:
  void advance_to(std::uint64_t offset);

  Monitor& monitor_;
  const SplitReader* reader_ = nullptr;
  /// Shared by all splits, since a BatchReader borrows it beyond one split.
  ByteSource source_;
  std::uint64_t reported_offset_ = 0;
};

}  // namespace millrace
