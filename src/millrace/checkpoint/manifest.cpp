#include "millrace/checkpoint/manifest.hpp"

#include <algorithm>
#include <format>
#include <functional>
#include <iterator>
#include <map>
#include <set>
#include <tuple>

#include "millrace/os/file.hpp"
#include "millrace/util/digest.hpp"
#include "millrace/util/strings.hpp"

namespace millrace {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t manifest_format = 1;
constexpr std::string_view manifest_prefix = "state-";

/// The manifest files by attempt and phase, the latest first.
using ManifestFiles =
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::vector<fs::path>, std::greater<>>;

std::optional<std::uint64_t> parse_manifest_phase(std::string_view file_name) {
  if (!file_name.starts_with(manifest_prefix)) return std::nullopt;
  file_name.remove_prefix(manifest_prefix.size());
  return parse_number<std::uint64_t>(file_name.substr(0, file_name.find('-')));
}

/// Empty if the directory does not exist.
std::vector<fs::path> list_directory_entries(const fs::path& directory) {
  std::error_code ignored;
  return {fs::directory_iterator(directory, ignored), fs::directory_iterator()};
}

ManifestFiles list_manifest_files(const fs::path& staging_directory) {
  ManifestFiles files;
  for (const std::uint64_t attempt : list_attempts(staging_directory)) {
    for (const fs::path& path : list_directory_entries(staging_directory / std::to_string(attempt)))
      if (const auto phase = parse_manifest_phase(path.filename().native()))
        files[{attempt, *phase}].push_back(path);
  }
  return files;
}

std::optional<CheckpointManifest> read_manifest(const fs::path& path) {
  const std::string bytes = File::open(path).read_all();
  if (bytes.size() < 16 || load<std::uint64_t>(&bytes[8]) != manifest_format ||
      load<std::uint64_t>(bytes.data()) != digest(std::string_view(bytes).substr(8)))
    return std::nullopt;
  return deserialize<CheckpointManifest>(bytes.substr(16));
}

template <class T>
void append_moved(std::vector<T>& merged, std::vector<T>& elements) {
  std::ranges::move(elements, std::back_inserter(merged));
}

void merge_manifest(CheckpointManifest& merged, CheckpointManifest rank_manifest) {
  merged.task_count += rank_manifest.task_count;
  if (merged.actions.size() < rank_manifest.actions.size())
    merged.actions = std::move(rank_manifest.actions);
  append_moved(merged.files, rank_manifest.files);
  append_moved(merged.counts, rank_manifest.counts);
  merged.progress.add(rank_manifest.progress);
  for (StateSnapshot& snapshot : rank_manifest.states) {
    const auto existing =
        std::ranges::find(merged.states, snapshot.state_id, &StateSnapshot::state_id);
    if (existing == merged.states.end()) {
      merged.states.push_back(std::move(snapshot));
    } else {
      append_moved(existing->chunks, snapshot.chunks);
    }
  }
}

}  // namespace

std::uint64_t Chunk::size() const {
  std::uint64_t total = 0;
  for (const SavedBytes& range : bytes) total += range.end - range.begin;
  return total;
}

std::vector<Blob> CheckpointManifest::list_blobs() const {
  std::vector<Blob> merged;
  for (const StateSnapshot& snapshot : states)
    for (const Chunk& chunk : snapshot.chunks)
      for (const SavedBytes& bytes : chunk.bytes) merged.push_back(bytes.blob);
  const auto get_extent = [](const Blob& blob) {
    return std::tie(blob.file, blob.offset, blob.size);
  };
  std::ranges::sort(merged, {}, get_extent);
  merged.erase(std::ranges::unique(merged, {}, get_extent).begin(), merged.end());
  return merged;
}

void write_manifest(const fs::path& staging_directory, int rank,
                    const CheckpointManifest& manifest) {
  const fs::path directory = staging_directory / std::to_string(manifest.attempt);
  const fs::path temporary_path = directory / std::format("{}state-{}", saved_data_prefix, rank);
  const std::string body = std::string(as_bytes_view(manifest_format)) + serialize(manifest);
  const File file = File::open_for_writing(temporary_path);
  file.write(std::string(as_bytes_view(digest(body))) + body);
  file.sync();
  fs::rename(temporary_path,
             directory / std::format("{}{}-{}", manifest_prefix, manifest.phase, rank));
  File::open(directory).sync();
}

CheckpointSearchResult find_latest_checkpoint(const fs::path& staging_directory) {
  CheckpointSearchResult result;
  for (const auto& [attempt_and_phase, paths] : list_manifest_files(staging_directory)) {
    std::optional<CheckpointManifest> merged;
    std::uint64_t manifest_count = 0;
    for (const fs::path& path : paths) {
      auto rank_manifest = read_manifest(path);
      if (!rank_manifest) {
        result.damaged_file = path.lexically_relative(staging_directory);
      } else if (manifest_count++ == 0) {
        merged = std::move(rank_manifest);
      } else if (merged) {
        merge_manifest(*merged, std::move(*rank_manifest));
      }
    }
    if (!merged || manifest_count < merged->quorum || merged->actions.empty()) continue;
    result.manifest = std::move(merged);
    break;
  }
  return result;
}

bool has_manifests(const fs::path& staging_directory) {
  return !list_manifest_files(staging_directory).empty();
}

void remove_manifests(const fs::path& staging_directory) {
  for (const auto& [attempt_and_phase, paths] : list_manifest_files(staging_directory))
    for (const fs::path& path : paths) fs::remove(path);
}

void remove_obsolete_files(const fs::path& staging_directory, const CheckpointManifest& manifest,
                           std::uint64_t current_attempt, bool is_writing) {
  std::error_code ignored;
  // Manifests are deleted first, so that none refers to missing data.
  for (const auto& [attempt_and_phase, paths] : list_manifest_files(staging_directory)) {
    if (attempt_and_phase == std::pair(manifest.attempt, manifest.phase)) continue;
    for (const fs::path& path : paths) fs::remove(path, ignored);
  }
  std::set<fs::path> referenced_paths;
  for (const Blob& blob : manifest.list_blobs())
    referenced_paths.insert(staging_directory / blob.file);
  for (const std::uint64_t attempt : list_attempts(staging_directory)) {
    const fs::path directory = staging_directory / std::to_string(attempt);
    for (const fs::path& path : list_directory_entries(directory)) {
      const std::string name = path.filename();
      const bool is_in_use =
          attempt == current_attempt &&
          (is_writing ? !name.starts_with(saved_data_prefix) : name == lock_name);
      if (!is_in_use && !parse_manifest_phase(name) && !referenced_paths.contains(path))
        fs::remove_all(path, ignored);
    }
    fs::remove(directory, ignored);  // Only if it is empty.
  }
}

std::vector<std::uint64_t> list_attempts(const fs::path& staging_directory) {
  std::vector<std::uint64_t> attempts;
  for (const fs::path& path : list_directory_entries(staging_directory))
    if (const auto number = parse_number<std::uint64_t>(path.filename().native()))
      attempts.push_back(*number);
  std::ranges::sort(attempts);
  return attempts;
}

}  // namespace millrace
