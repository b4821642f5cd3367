#include "millrace/runtime/output/added_files.hpp"

#include <algorithm>
#include <filesystem>
#include <format>

#include "millrace/io/output_directory.hpp"
#include "millrace/os/file.hpp"
#include "millrace/util/error.hpp"

namespace millrace {
namespace {

void check_added_name(const std::filesystem::path& name, std::string_view part_extension) {
  const std::string first = name.empty() ? "" : *name.lexically_normal().begin();
  const std::size_t number_end =
      std::min(first.find_first_not_of("0123456789", part_prefix.size()), first.size());
  const bool is_part = first.starts_with(part_prefix) && first.substr(number_end) == part_extension;
  if (is_part || first.empty() || first == success_name || first == report_name || first == ".." ||
      first == "/")
    throw Error(
        std::format("a file that is added to the output cannot be named {}", name.string()));
}

}  // namespace

AddedFiles::AddedFiles(OutputContext& context, StateRegistry& state_registry)
    : context_(context),
      checkpointed_state_(
          state_registry,
          {.seal = [this] { sealed_count_ = entries_.size(); },
           .save = [this](CheckpointStore& store) { return save_entries(store); }}) {}

void AddedFiles::add_file(const std::string& path, const std::string& name) {
  check_added_name(name, context_.get_part_suffix());
  const std::string file = context_.create_file_name("added");
  std::filesystem::copy_file(path, context_.data_directory->path() / file);
  const File copy = File::open(context_.data_directory->path() / file);
  copy.sync();
  entries_.push_back({name, file, copy.size()});
}

void AddedFiles::link_into_output() {
  for (const Chunk& chunk :
       checkpointed_state_.take_restored_chunks(CheckpointedState::RedistributionPolicy::by_chunk))
    entries_.push_back({chunk.metadata, chunk.bytes.empty() ? "" : chunk.bytes.front().blob.file});
  for (const Entry& entry : entries_) {
    context_.committer->add_file(
        entry.file.empty() ? "" : context_.data_directory->path() / entry.file, entry.name);
  }
}

std::vector<Chunk> AddedFiles::save_entries(CheckpointStore& checkpoint_store) const {
  std::vector<Chunk> chunks;
  for (const Entry& entry : std::span(entries_).first(sealed_count_))
    chunks.push_back({{}, checkpoint_store.save_in_place(entry.file, 0, entry.size), entry.name});
  return chunks;
}

}  // namespace millrace
