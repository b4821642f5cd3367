// Element-wise reductions of arrays over all ranks.
#pragma once

#include <cstdint>
#include <span>

#include "millrace/mpi/communicator.hpp"

namespace millrace {

enum class ArrayReduction : std::uint8_t { sum, bitwise_or };

/// Collective: replaces each of `values`, whose size is the same on all ranks, with the result of
/// `reduction` over that element of all ranks.
void all_reduce_array(Communicator& communicator, std::span<std::uint64_t> values,
                      ArrayReduction reduction);

}  // namespace millrace
