// Builds the part files of an output from the fragments of all ranks.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/commit/output_committer.hpp"
#include "millrace/commit/part_plan.hpp"
#include "millrace/mpi/communicator.hpp"

namespace millrace {

struct PartLayout {
  /// The end offset of each part in the concatenation of all fragments.
  std::vector<std::uint64_t> part_ends;
  std::string extension;
  /// The content of a part without rows. If it is not set, such a part is not created.
  std::optional<std::string> empty_part_content;
  /// The bytes that precede the fragments in each part.
  std::string_view part_header{};
  /// If set, part `i` is the only file of the subdirectory `(*part_directories)[i]`.
  const std::vector<std::string>* part_directories = nullptr;
};

struct PartPlan {
  /// Those of all ranks in output order, without `row_ends`.
  std::vector<FileFragment> fragments;
  std::vector<std::uint64_t> part_ends;
};

/// Collective. Rank 0 calls `choose_ends` with the sorted fragments of all ranks.
PartPlan gather_part_plan(
    Communicator& communicator, const std::vector<FileFragment>& local_fragments,
    const std::function<std::vector<std::uint64_t>(std::span<const FileFragment>)>& choose_ends);

/// Collective. Writes `fragments`, which are those of all ranks and whose files are in `directory`,
/// to the part files. A fragment that is both a complete file and a complete part is hard-linked.
void assemble_parts(Communicator& communicator, const OutputCommitter& committer,
                    const std::filesystem::path& directory, std::span<const FileFragment> fragments,
                    const PartLayout& layout);

}  // namespace millrace
