#include "millrace/runtime/output/output.hpp"

#include <format>

#include "millrace/formats/output_registry.hpp"
#include "millrace/runtime/output/partitioned_output.hpp"
#include "millrace/runtime/output/standard_output.hpp"
#include "millrace/util/error.hpp"

namespace millrace {

Output::Output(OutputEnvironment& environment, OutputOptions options, std::size_t index,
               const Output* default_output)
    : environment_(environment),
      options_(std::move(options)),
      context_{.communicator = environment.communicator,
               .spill_pool = environment.shuffle_context.spill_pool,
               .shuffle_context = environment.shuffle_context,
               .path = options_.path.value_or(""),
               .output_index = index,
               .compression = options_.compression,
               .part_count = options_.parts} {
  const bool is_single_file =
      options_.path && (options_.is_always_file || is_output_file_path(*options_.path));
  if (!options_.path && options_.compression != Compression::none)
    throw UsageError("--compress needs -o");
  if (!options_.partition_columns.empty() && (!options_.path || is_single_file))
    throw UsageError("--partition-by needs -o with a directory");
  if (!options_.partition_columns.empty() && options_.parts)
    throw UsageError(
        "--parts cannot be combined with --partition-by, which writes one file per partition");
  if (options_.parts && (!options_.path || is_single_file))
    throw UsageError("--parts needs -o with a directory");
  format_ = options_.partition_columns.empty()
                ? create_output_format(options_.path, options_.format_name, context_)
                : create_partitioned_output(context_, options_.partition_columns,
                                            options_.format_name.value_or("tsv"));
  if (!options_.path) return;

  CommitOptions commit_options{*options_.path, is_single_file, options_.overwrite};
  const OutputCommitter* const default_committer =
      default_output != nullptr ? default_output->get_committer() : nullptr;
  if (default_output != nullptr)
    commit_options.job_id = default_committer != nullptr ? default_committer->get_target() : "";
  committer_ = std::make_unique<OutputCommitter>(context_.communicator, std::move(commit_options));
  context_.committer = committer_.get();
  context_.data_directory = default_committer != nullptr
                                ? &default_committer->get_staging_directory()
                                : &committer_->get_staging_directory();
}

void Output::set_part_options(std::size_t part_count, const PartOptions& options) {
  if (!committer_ || committer_->is_single_file())
    throw UsageError("this job needs -o with a directory");
  if (options_.format_name || !options_.partition_columns.empty())
    throw UsageError("this job supports neither --output-format nor --partition-by");
  if (part_count > max_parts) {
    throw Error(
        std::format("the job would write {} parts; the limit is {}", part_count, max_parts));
  }
  committer_->set_success_marker(options.has_success_marker);
  context_.compression = options.compression.value_or(context_.compression);
  context_.keeps_empty_parts = options.keeps_empty_parts;
  has_atomic_segments_ = true;
}

void Output::restart_fragment() {
  if (!has_atomic_segments_ || !fragments_ || !fragments_->is_open())
    throw Error("restart_part() can be called only during write_parts()");
  fragments_->discard_open_fragment();
}

void Output::add_file(const std::string& path, const std::string& name) {
  if (!committer_ || committer_->is_single_file())
    throw UsageError("add_to_output() needs -o with a directory");
  if (!added_files_) throw Error("add_to_output() cannot be called before write_parts()");
  added_files_->add_file(path, name);
}

RowWriter& Output::open(std::optional<std::size_t> partition_count) {
  if (fragments_)
    throw Error("a job can call write() only once; use write_to() for additional outputs");
  if (partition_count && options_.parts && partition_count != options_.parts) {
    throw UsageError(std::format("this job writes {} parts, but --parts is {}", *partition_count,
                                 *options_.parts));
  }
  context_.partition_count = partition_count;
  context_.rows = environment_.rows;
  environment_.rows.column_names.clear();
  environment_.rows.hints = {};
  if (context_.rows.hints.names.empty()) context_.rows.hints.names = context_.rows.column_names;
  added_files_.emplace(context_, environment_.state_registry);
  return fragments_.emplace(*format_, context_, environment_.state_registry).get_row_writer();
}

void Output::close() {
  if (!fragments_) {
    open(std::nullopt);
    end_header();
  }
  // Job::name_columns() may also be called after write().
  if (context_.output_index == 0 && !environment_.rows.column_names.empty())
    context_.rows.column_names = environment_.rows.column_names;
  end_rows();
  fragments_->restore_fragments();
  summary_ = format_->finish_output(fragments_->get_fragments());
  added_files_->link_into_output();
}

void Output::print_rows() const {
  const auto& rewritten = summary_.printed_fragments;
  print_fragments(context_.communicator, rewritten ? *rewritten : fragments_->get_fragments(),
                  options_.owns_standard_output);
}

}  // namespace millrace
