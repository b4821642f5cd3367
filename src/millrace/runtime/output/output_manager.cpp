#include "millrace/runtime/output/output_manager.hpp"

#include <algorithm>
#include <filesystem>
#include <format>
#include <ranges>

#include "millrace/formats/output_registry.hpp"
#include "millrace/io/object_path.hpp"
#include "millrace/util/error.hpp"

namespace millrace {
namespace {

bool replaces_files(const Output& output) {
  return output.get_committer() != nullptr && output.get_committer()->has_replaced_files();
}

void check_input_path(const Output& output, std::string_view input_path) {
  if (!replaces_files(output)) return;
  const std::string file(input_path == "-" ? "/dev/stdin" : get_file_path(input_path));
  if (output.get_committer()->is_replaced_file(file)) {
    throw Error(std::format("cannot overwrite {}: the job reads {}", *output.get_options().path,
                            input_path == "-" ? file : input_path));
  }
}

void check_input_files(const Output& output, const FileList& files) {
  if (!replaces_files(output)) return;
  for (const InputFile file : files) check_input_path(output, file.path);
}

}  // namespace

OutputManager::OutputManager(Communicator& communicator, const OutputOptions& options,
                             ShuffleContext& shuffle_context, StateRegistry& state_registry)
    : environment_{communicator, shuffle_context, state_registry} {
  outputs_.emplace_back(environment_, options);
}

Output& OutputManager::add_output(const std::string& path, bool is_always_file) {
  if (path.empty() || path == "-")
    throw UsageError(std::format("write_to() needs a file or directory path, not '{}'", path));
  environment_.communicator.from_root([&] {
    check_output_path(path);
    return Nothing();
  });
  OutputOptions options = get_default_output().get_options();
  options.path = path;
  options.partition_columns.clear();
  options.is_always_file = is_always_file;
  if (is_always_file || is_output_file_path(path)) {
    options.format_name.reset();
    options.parts.reset();
    options.compression = Compression::none;
  }
  Output& output =
      outputs_.emplace_back(environment_, std::move(options), outputs_.size(), &outputs_.front());
  for (const std::string& input_path : input_paths_) check_input_path(output, input_path);
  for (const FileList& files : input_lists_) check_input_files(output, files);
  output.get_committer()->remove_orphan(environment_.communicator);
  return output;
}

void OutputManager::protect_input(const std::string& path) {
  if (!input_paths_.insert(path).second) return;
  for (const Output& output : outputs_) check_input_path(output, path);
}

void OutputManager::protect_inputs(const FileList& files) {
  input_lists_.push_back(files);
  for (const Output& output : outputs_) check_input_files(output, files);
}

void OutputManager::note_table(const TableLayout& layout, bool is_only_input) {
  RowDescription& rows = environment_.rows;
  rows.source_layout = layout;
  rows.has_quoted_source |= layout.dialect.quoted;
  if (is_only_input) rows.line_dialect = layout.dialect;
}

void OutputManager::set_column_names(std::vector<std::string> names) {
  environment_.rows.column_names = std::move(names);
}

void OutputManager::set_column_hints(ColumnHints hints) {
  environment_.rows.hints = std::move(hints);
}

std::uint64_t OutputManager::close_outputs() {
  std::uint64_t byte_count = 0;
  for (Output& output : outputs_) {
    output.close();
    byte_count += output.get_summary().byte_count;
  }
  return byte_count;
}

bool OutputManager::has_ambiguous_quoting() const {
  return std::ranges::any_of(
      outputs_, [](const Output& output) { return output.get_summary().metadata.is_ambiguous; });
}

void OutputManager::write_provenance(const Provenance& provenance) const {
  if (!environment_.communicator.is_root()) return;
  for (const Output& output : outputs_) output.write_provenance(provenance);
}

void OutputManager::commit_outputs(
    const std::function<std::string(const OutputMetadata&)>& format_report) {
  environment_.communicator.barrier();
  std::vector<OutputCommitter*> committers;
  for (const Output& output : outputs_ | std::views::reverse) {
    if (output.get_committer() == nullptr || !environment_.communicator.is_root()) continue;
    committers.push_back(output.get_committer());
    committers.back()->prepare_commit(format_report(output.get_summary().metadata));
  }
  try {
    for (OutputCommitter* const committer : committers) committer->commit_output();
    if (get_default_output().get_committer() == nullptr) get_default_output().print_rows();
  } catch (...) {
    for (OutputCommitter* const committer : committers) committer->roll_back_commit();
    throw;
  }
}

void OutputManager::discard_outputs() const {
  for (const Output& output : outputs_)
    if (const StagingDirectory* const directory = output.get_staging_directory())
      directory->discard();
}

void OutputManager::check_output_path(const std::string& path) const {
  const std::filesystem::path target = resolve_output_path(path);
  for (const Output& output : outputs_) {
    if (output.get_committer() == nullptr) continue;
    const std::filesystem::path& other_target = output.get_committer()->get_target();
    const auto [target_end, other_end] = std::ranges::mismatch(target, other_target);
    if (target_end != target.end() && other_end != other_target.end()) continue;
    throw UsageError(std::format("cannot write {}: it {} the job's output {}", path,
                                 target == other_target       ? "is the same path as"
                                 : target_end == target.end() ? "contains"
                                                              : "is inside",
                                 *output.get_options().path));
  }
}

}  // namespace millrace
