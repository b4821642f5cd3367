// Named counters, which are summed across ranks when a job ends.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

namespace millrace {

/// One rank's partial sum of a counter, modulo 2^64.
using Counter = std::uint64_t;

/// Returns the value to display for `total`. As in Hadoop, a job may decrement a counter.
inline std::int64_t to_signed(Counter total) { return static_cast<std::int64_t>(total); }

/// Counters by group and name. Insertion does not invalidate a reference to a counter.
using Counters = std::map<std::pair<std::string, std::string>, Counter>;

}  // namespace millrace
