// Reads and writes the bulk data of checkpoints.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "millrace/checkpoint/manifest.hpp"
#include "millrace/checkpoint/staging_directory.hpp"
#include "millrace/os/durable_writer.hpp"

namespace millrace {

/// Copies one rank's data between SpillBuffers and the staging directory. A range that is part of
/// one that it has already saved or loaded is not written again.
class CheckpointStore {
 public:
  /// Borrows `directory` and `shuffle_context`.
  CheckpointStore(const StagingDirectory& directory, int rank, ShuffleContext& shuffle_context)
      : directory_(directory), rank_(rank), shuffle_context_(shuffle_context) {}

  /// The SpillBuffer of `run` must be sealed. The bytes are durable after the next sync().
  SavedBytes save(const Run& run);

  /// Checksums [begin, end) of a synced file of this attempt, without copying it. `end` may
  /// increase between calls with the same `begin`.
  std::vector<SavedBytes> save_in_place(const std::string& file, std::uint64_t begin,
                                        std::uint64_t end);

  void sync();
  /// Deletes the data written since the last sync(). The store must not be written to afterwards.
  void abandon();

  /// Returns a Run for each element of `saved`, all in one new SpillBuffer.
  std::vector<Run> load(std::span<const SavedBytes> saved);

  /// Whether the blob exists and matches its checksum.
  bool verify_checksum(const Blob& blob) const;

 private:
  std::uint64_t compute_checksum(const Blob& blob) const;

  const StagingDirectory& directory_;
  int rank_;
  ShuffleContext& shuffle_context_;
  std::uint64_t file_count_ = 0;
  std::optional<DurableWriter> writer_;
  /// The file that is being written, and its size as the offset.
  Blob next_blob_;
  /// The saved ranges of each SpillBuffer, by their begin offset.
  std::map<std::weak_ptr<SpillBuffer>, std::map<std::uint64_t, SavedBytes>, std::owner_less<>>
      saved_ranges_;
  std::map<std::pair<std::string, std::uint64_t>, std::vector<SavedBytes>> in_place_ranges_;
};

}  // namespace millrace
