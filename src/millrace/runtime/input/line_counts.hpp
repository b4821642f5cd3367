// Finds the line number at which each split starts.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "millrace/io/input_file.hpp"

namespace millrace {

class Communicator;
class InputSet;

/// For each split that does not start a text file: its number, and the file's preceding line count.
using PrecedingLineCounts = std::vector<std::pair<std::uint64_t, std::uint64_t>>;

/// Collective: reads all splits that do not end a file.
PrecedingLineCounts count_preceding_lines(Communicator& communicator, const InputSet& input);

/// Returns 0 for a split that `counts` lacks.
std::uint64_t get_preceding_line_count(const PrecedingLineCounts& counts, const Split& split);

}  // namespace millrace
