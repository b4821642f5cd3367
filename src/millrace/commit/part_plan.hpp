// Assigns the bytes of an output to part files. No function here communicates.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "millrace/shuffle/run.hpp"

namespace millrace {

/// A byte range of the output that one rank wrote contiguously to a staged file.
struct FileFragment {
  /// `first_split` is the number of the first segment plus 1, or 0 for the header.
  RunOrder order{};
  /// The rank that copies the fragment to its part file.
  int rank = 0;
  std::uint64_t size = 0;
  /// The offset in `file`, whose name is relative to a staging directory.
  std::uint64_t file_offset = 0;
  std::string file{};
  /// Whether the fragment is all of `file`, which is synced and will not grow.
  bool is_complete_file = false;
  /// Ascending offsets in the fragment at which a row ends.
  std::vector<std::uint64_t> row_ends{};
};

/// Returns the end offset of each of `part_count` parts in the concatenation of `fragments`: the
/// row end that is nearest to an even division.
std::vector<std::uint64_t> choose_part_ends(std::span<const FileFragment> fragments,
                                            std::size_t part_count);

/// Returns the end offsets for which part `i` is segment `i`.
std::vector<std::uint64_t> get_partition_ends(std::span<const FileFragment> fragments,
                                              std::size_t partition_count);

/// Returns the end offsets for which each fragment is a part, up to `max_parts` parts.
std::vector<std::uint64_t> get_fragment_ends(std::span<const FileFragment> fragments);

}  // namespace millrace
