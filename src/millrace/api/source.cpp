#include "millrace/api/source.hpp"

#include "millrace/runtime/context.hpp"
#include "millrace/runtime/input/input_scanner.hpp"

namespace millrace {

FileList Source::inputs() const { return input_->files(); }

void Source::sort_inputs_by_name() { input_->sort_by_name(); }

const TableSample& Source::sample_input(const TableOptions& options) const {
  return input_->get_sample(get_context().get_reject_log().apply_job_policy(options)).table;
}

const TableSample& Source::discover_schema(const TableOptions& options) const {
  return input_->get_complete_sample(get_context().get_reject_log().apply_job_policy(options))
      .table;
}

Schema Source::read_schema() const {
  const TableOptions options = table_options();
  TableLayout layout = discover_schema(options).infer_layout({}, options);
  get_context().add_note(layout.describe());
  return std::move(layout.schema);
}

TableOptions Source::table_options() const {
  const JobConfig& config = get_context().get_config();
  if (!config.table_options_error.empty()) throw UsageError(config.table_options_error);
  return config.table_options;
}

std::function<Source::SplitScanner()> Source::prepare_table_scan(
    const ColumnNames& columns, const std::optional<TableOptions>& options) const {
  return InputScanner(get_context(), *input_)
      .prepare_table_scan(columns, options ? *options : table_options());
}

bool Source::begin_scan() const { return InputScanner(get_context(), *input_).begin_scan(); }

void Source::map_splits(Splitting splitting,
                        const std::function<void(SplitReader&)>& map_split) const {
  InputScanner(get_context(), *input_).map_splits(splitting, map_split);
}

RecordReader Source::make_record_reader(std::size_t line_count) const {
  return {get_context().get_communicator(), *input_, line_count};
}

Counter& Source::get_input_counter(const std::string& name) const {
  return get_context().get_counters()[{"input", name}];
}

}  // namespace millrace
