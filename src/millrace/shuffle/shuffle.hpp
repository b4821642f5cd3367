// The all-to-all exchange that range-partitions sorted runs among ranks.
#pragma once

#include <vector>

#include "millrace/mpi/communicator.hpp"
#include "millrace/shuffle/run.hpp"
#include "millrace/shuffle/splitters.hpp"

namespace millrace {

/// Collective: returns the slices of all ranks' runs that are in this rank's key range, in
/// RunOrder. Key ranges ascend with the rank. The storage of sent data is reused for received data.
std::vector<Run> shuffle(Communicator& communicator, ShuffleContext& shuffle_context,
                         std::vector<Run> runs, const GroupSize& group_size,
                         const AdjustRanges& adjust_ranges = nullptr);

}  // namespace millrace
