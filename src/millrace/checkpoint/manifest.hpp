// The metadata of a checkpoint. Each rank writes the file state-PHASE-RANK in the directory of its
// attempt:
//
//   | checksum of the following bytes | format | a CheckpointManifest, encoded as a value |
//
// Each write replaces that file atomically. The byte ranges that it refers to are immutable.
// Nothing here communicates.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "millrace/checkpoint/task_progress.hpp"
#include "millrace/shuffle/run.hpp"

namespace millrace {

/// A checksummed byte range of a file, whose name is relative to the staging directory.
struct Blob {
  std::string file{};
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint64_t checksum = 0;
};

/// The bytes [begin, end) of a blob.
struct SavedBytes {
  Blob blob;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

/// The unit of checkpointed data that is assigned to one rank on resume.
struct Chunk {
  RunOrder order;
  std::vector<SavedBytes> bytes;
  /// Defined by the owner of the CheckpointedState.
  std::string metadata;

  std::uint64_t size() const;
};

struct StateSnapshot {
  std::uint64_t state_id = 0;
  std::vector<Chunk> chunks;
};

/// One call of an action, such as write() or keep().
struct ActionRecord {
  /// A digest of the values that the program depended on before the call.
  std::uint64_t fingerprint = 0;
  /// It modifies the program's variables, so each attempt must run it.
  bool is_repeated = false;
  /// The ID of the state that it persists, or 0, and the IDs of the persisted states that it reads.
  std::uint64_t result_state_id = 0;
  std::vector<std::uint64_t> source_state_ids;
};

/// What an action added to a counter.
struct Count {
  std::uint64_t action = 0;
  std::string group;
  std::string name;
  std::uint64_t amount = 0;
};

struct FileFingerprint {
  std::string path;
  std::uint64_t digest_value = 0;
};

/// Digests of a job's executable, options and input files.
struct JobFingerprint {
  std::uint64_t program = 0;
  std::uint64_t options = 0;
  std::uint64_t input = 0;
};

/// The manifest of one rank or, after merging, of the job.
struct CheckpointManifest {
  std::uint64_t attempt = 0;
  std::uint64_t phase = 0;
  /// The number of manifests that make this phase valid: 1 if all ranks began it without state.
  /// That of rank 0, which alone has the actions, must be among them.
  std::uint64_t quorum = 1;
  /// The number of complete and partial tasks that it covers.
  std::uint64_t task_count = 0;
  JobFingerprint fingerprint{};
  std::vector<FileFingerprint> files{};
  std::vector<ActionRecord> actions{};
  std::vector<Count> counts{};
  TaskProgress progress{};
  std::vector<StateSnapshot> states{};

  /// The distinct blobs, sorted by file and offset.
  std::vector<Blob> list_blobs() const;
};

/// Returns when the file is durable.
void write_manifest(const std::filesystem::path& staging_directory, int rank,
                    const CheckpointManifest& manifest);

struct CheckpointSearchResult {
  /// The merged manifest of the latest phase that has a quorum.
  std::optional<CheckpointManifest> manifest;
  /// The name of a more recent manifest file that is corrupt, if there is one.
  std::string damaged_file;
};

CheckpointSearchResult find_latest_checkpoint(const std::filesystem::path& staging_directory);

bool has_manifests(const std::filesystem::path& staging_directory);
void remove_manifests(const std::filesystem::path& staging_directory);

/// Deletes the files that `manifest` does not refer to. In `current_attempt` it keeps the lock and,
/// if that attempt `is_writing`, all files other than checkpoint data.
void remove_obsolete_files(const std::filesystem::path& staging_directory,
                           const CheckpointManifest& manifest, std::uint64_t current_attempt,
                           bool is_writing);

inline constexpr std::string_view saved_data_prefix = "data-";
inline constexpr std::string_view lock_name = "lock";

/// The numbers of the attempts that have a directory, in ascending order.
std::vector<std::uint64_t> list_attempts(const std::filesystem::path& staging_directory);

}  // namespace millrace
