#include "millrace/checkpoint/recovery.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <chrono>

#include "millrace/mpi/launcher/launch_environment.hpp"
#include "millrace/os/file.hpp"
#include "millrace/os/subprocess.hpp"
#include "millrace/util/digest.hpp"

namespace millrace {
namespace {

const auto process_start_time = std::chrono::system_clock::now();

bool has_changed_since_process_start(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) != 0 ||
         std::chrono::seconds(status.st_ctim.tv_sec) +
                 std::chrono::nanoseconds(status.st_ctim.tv_nsec) >
             process_start_time.time_since_epoch();
}

std::uint64_t digest_linked_libraries() {
  const std::vector<std::string> libraries =
      list_shared_libraries("/proc/self/exe", get_environment_variable("LD_LIBRARY_PATH"));
  // The file is no longer the code that this process runs, so no other run may match the digest.
  if (std::ranges::any_of(libraries, has_changed_since_process_start))
    return digest(as_bytes_view(process_start_time));
  return digest_shared_libraries(libraries);
}

std::string describe_mismatch(const CheckpointManifest& saved, const JobFingerprint& job) {
  if (saved.fingerprint.program != compute_program_digest()) return "the program has changed";
  if (saved.fingerprint.options != job.options) return "the options have changed";
  if (saved.fingerprint.input != job.input) return "the input has changed";
  for (const auto& [path, digest_value] : saved.files)
    if (compute_file_fingerprint(path) != digest_value) return path + " has changed";
  return "";
}

std::string describe_damage(const std::string& file) { return file + " is damaged"; }

/// Collective: verifies the `blobs` of rank 0 in parallel. Returns on rank 0 the name of a corrupt
/// file, or an empty string.
std::string find_damaged_file(Communicator& communicator, const CheckpointStore& checkpoint_store,
                              const std::vector<Blob>& blobs) {
  std::vector<std::vector<Blob>> blobs_by_rank(static_cast<std::size_t>(communicator.size()));
  std::uint64_t total = 1;
  for (const Blob& blob : blobs) total += blob.size;
  std::uint64_t preceding_bytes = 0;
  for (const Blob& blob : blobs) {
    blobs_by_rank[static_cast<std::size_t>(Uint128{preceding_bytes} * blobs_by_rank.size() / total)]
        .push_back(blob);
    preceding_bytes += blob.size;
  }
  const std::vector<Blob> local_blobs = std::move(communicator.all_to_all(blobs_by_rank).front());
  const auto damaged_blob = std::ranges::find_if(
      local_blobs, [&](const Blob& blob) { return !checkpoint_store.verify_checksum(blob); });
  for (const std::string& file :
       communicator.gather(damaged_blob != local_blobs.end() ? damaged_blob->file : std::string()))
    if (!file.empty()) return file;
  return "";
}

void remove_duplicates(std::vector<FileFingerprint>& files) {
  const auto get_key = [](const FileFingerprint& file) {
    return std::tie(file.path, file.digest_value);
  };
  std::ranges::sort(files, {}, get_key);
  files.erase(std::ranges::unique(files, {}, get_key).begin(), files.end());
}

}  // namespace

std::uint64_t compute_program_digest() {
  static const std::uint64_t program_digest = [] {
    std::uint64_t sum = digest_linked_libraries();
    File::open("/proc/self/exe").read_blocks([&](std::string_view block) {
      sum = digest(block, sum);
    });
    return sum;
  }();
  return program_digest;
}

RecoveryResult find_recoverable_checkpoint(Communicator& communicator,
                                           const StagingDirectory& directory,
                                           const CheckpointStore& checkpoint_store,
                                           const JobFingerprint& job) {
  if (directory.get_attempt() == 1) return {};
  CheckpointManifest saved;
  std::string rejection_reason;
  const bool is_valid = communicator.from_root([&] {
    CheckpointSearchResult found = find_latest_checkpoint(directory.path());
    if (!found.damaged_file.empty()) rejection_reason = describe_damage(found.damaged_file);
    if (found.manifest) saved = std::move(*found.manifest);
    // A mismatching checkpoint is kept until a newer one exists, in case this command was mistyped.
    remove_obsolete_files(directory.path(), saved, directory.get_attempt(), true);
    if (saved.task_count == 0) return false;
    saved.progress.normalize();
    remove_duplicates(saved.files);
    const std::string change = describe_mismatch(saved, job);
    if (!change.empty()) rejection_reason = change;
    return change.empty();
  });
  if (!is_valid) return {std::nullopt, rejection_reason};

  const std::string damaged = find_damaged_file(communicator, checkpoint_store, saved.list_blobs());
  if (communicator.from_root([&] { return !damaged.empty(); }))
    return {std::nullopt, describe_damage(damaged)};
  CheckpointManifest shared = communicator.from_root([&] {
    return CheckpointManifest{.attempt = saved.attempt,
                              .phase = saved.phase,
                              .task_count = saved.task_count,
                              .actions = saved.actions,
                              .progress = saved.progress};
  });
  return {communicator.is_root() ? std::move(saved) : std::move(shared), rejection_reason};
}

}  // namespace millrace
