// Stages and checkpoints the files that Job::add_to_output() adds to an output directory.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "millrace/checkpoint/state_registry.hpp"
#include "millrace/formats/output_format.hpp"

namespace millrace {

/// The files that this rank has added to one output.
class AddedFiles {
 public:
  /// On all ranks. Borrows both arguments.
  AddedFiles(OutputContext& context, StateRegistry& state_registry);

  /// Copies the file at `path` to the data directory. Throws if `name` is reserved, or is outside
  /// the output directory.
  void add_file(const std::string& path, const std::string& name);

  /// Collective. Links all files, including those of earlier attempts, into the staged output.
  void link_into_output();

 private:
  struct Entry {
    /// Relative to the output directory.
    std::string name;
    /// Relative to the data directory. Empty for a restored file of size 0.
    std::string file;
    std::uint64_t size = 0;
  };

  std::vector<Chunk> save_entries(CheckpointStore& checkpoint_store) const;

  OutputContext& context_;
  std::vector<Entry> entries_;
  std::size_t sealed_count_ = 0;
  CheckpointedState checkpointed_state_;
};

}  // namespace millrace
