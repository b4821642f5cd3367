// All calls from the API layer into the job's outputs.
#include "millrace/api/job_output.hpp"

#include <cstdio>
#include <print>

#include "millrace/api/job.hpp"
#include "millrace/mpi/launcher/standard_streams.hpp"
#include "millrace/runtime/context.hpp"
#include "millrace/runtime/job_report.hpp"
#include "millrace/runtime/redaction.hpp"

namespace millrace {
namespace {

Output& get_default_output(Context& context) {
  return context.get_output_manager().get_default_output();
}

std::vector<std::string> format_parameters(const JobConfig& config) {
  std::vector<std::string> assignments;
  assignments.reserve(config.parameters.size());
  for (const auto& [name, value] : config.parameters) assignments.push_back(name + '=' + value);
  return assignments;
}

}  // namespace

void detail::write_output(Context& context, const std::optional<std::string>& path,
                          std::optional<std::size_t> partition_count,
                          const std::function<void(RowWriter&)>& write_header,
                          const WriteRows& write_rows) {
  // The path selects the format, and therefore how checkpointed fragments are interpreted.
  if (path) context.get_checkpoint_manager().depend_on_value(*path);
  Output& output =
      path ? context.get_output_manager().add_output(*path) : get_default_output(context);
  RowWriter& writer = output.open(partition_count);
  if (context.get_communicator().is_root()) write_header(writer);
  output.end_header();
  write_rows(output, writer);
  output.end_rows();
}

void Job::note_table(const TableLayout& layout) {
  note(layout.describe());
  get_context().get_output_manager().note_table(layout, false);
}

void Job::name_columns(ColumnNames names) {
  get_context().get_output_manager().set_column_names(std::move(names));
}

void Job::describe_columns(ColumnHints hints) {
  get_context().get_output_manager().set_column_hints(std::move(hints));
}

void ExternalTaskSupport::configure_parts(std::size_t part_count,
                                          const PartOptions& options) const {
  get_default_output(context_).set_part_options(part_count, options);
}

void ExternalTaskSupport::restart_part() const { get_default_output(context_).restart_fragment(); }

void ExternalTaskSupport::add_to_output(const std::string& path, const std::string& name) const {
  get_default_output(context_).add_file(path, name);
}

void commit_job(Context& context, const std::vector<std::string>& command_line,
                std::chrono::steady_clock::time_point start_time) {
  const bool is_root = context.get_communicator().is_root();
  Monitor& monitor = context.get_monitor();
  OutputManager& outputs = context.get_output_manager();
  context.get_checkpoint_manager().finish();
  monitor.enter(Phase::commit);
  context.get_reject_log().finish_log();
  const std::uint64_t output_bytes = outputs.close_outputs();
  monitor.hide_progress();
  if (outputs.has_ambiguous_quoting()) {
    monitor.warn(
        "some fields are quoted and others start with a plain quote, so the output cannot be read "
        "back as a table; write a .csv file for that");
  }
  Report report = gather_report(context, command_line, start_time);
  report.counters[{"output", "bytes"}] = output_bytes;

  outputs.write_provenance({report.command,
                            redact_parameters(format_parameters(context.get_config())),
                            report.counters});
  const OutputOptions& options = outputs.get_default_output().get_options();
  if (is_root && !options.path && options.owns_standard_output)
    reserve_mpirun_output(outputs.get_default_output().get_summary().byte_count);
  const auto print_summary = [&] {
    if (is_root && !context.get_config().quiet) std::print(stderr, "{}", report.summary());
  };
  // No rank can detect when the launcher has read all of standard output, so the result goes last.
  const bool is_summary_first = !options.path && launcher_mixes_streams();
  if (is_summary_first) {
    print_summary();
    drain_standard_error();
  }
  outputs.commit_outputs([&](const OutputMetadata& metadata) {
    report.table = metadata;
    return report.json();
  });
  if (!is_summary_first) print_summary();
}

void discard_outputs(Context& context) { context.get_output_manager().discard_outputs(); }

}  // namespace millrace
