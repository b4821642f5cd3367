// Finds and validates the checkpoint from which a job resumes.
#pragma once

#include <optional>
#include <string>

#include "millrace/checkpoint/checkpoint_store.hpp"
#include "millrace/checkpoint/manifest.hpp"
#include "millrace/checkpoint/staging_directory.hpp"
#include "millrace/mpi/communicator.hpp"

namespace millrace {

struct RecoveryResult {
  /// The files, counts and states are present on rank 0 only.
  std::optional<CheckpointManifest> manifest;
  /// On rank 0: the reason why an existing checkpoint is invalid, or an empty string.
  std::string rejection_reason;
};

/// A digest of the running executable and of the shared libraries that it is linked with.
std::uint64_t compute_program_digest();

/// Collective: returns the checkpoint in `directory` if it matches `job` and its checksums.
/// `job.program` is ignored, so that a job without a checkpoint need not read its executable.
RecoveryResult find_recoverable_checkpoint(Communicator& communicator,
                                           const StagingDirectory& directory,
                                           const CheckpointStore& checkpoint_store,
                                           const JobFingerprint& job);

}  // namespace millrace
