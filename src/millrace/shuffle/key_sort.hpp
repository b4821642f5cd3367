// A vectorized most-significant-digit sort of the keys in a HashIndex.
#pragma once

#include <cstdint>
#include <span>

#include "millrace/util/hash_index.hpp"
#include "millrace/util/memory.hpp"

namespace millrace {

/// Sorts the entries 1 to `count` by key, and equal keys by index. Returns their indexes, which are
/// stored in `storage`.
std::span<const std::uint32_t> sort_keys(const HashIndex& entries, std::size_t count,
                                         AlignedBuffer& storage);

}  // namespace millrace
