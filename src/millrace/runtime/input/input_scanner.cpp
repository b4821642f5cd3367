#include "millrace/runtime/input/input_scanner.hpp"

#include <algorithm>
#include <memory>

#include "millrace/runtime/context.hpp"
#include "millrace/runtime/input/input_meter.hpp"
#include "millrace/runtime/input/table_reader.hpp"

namespace millrace {
namespace {

bool has_all_columns(const TableSample& sample, const ColumnNames& columns,
                     const TableOptions& options) {
  if (sample.is_empty()) return false;
  const TableLayout layout = sample.infer_layout({}, options);
  return std::ranges::all_of(columns, [&](const std::string& column) {
    if (layout.is_positional(column))
      return layout.get_column_index(column) < sample.schema.fields.size();
    return column == file_column || layout.find_column(column).has_value();
  });
}

}  // namespace

InputScanner::InputScanner(Context& context, const InputSet& input)
    : context_(context),
      input_(input),
      scheduler_(context.get_communicator(), &context.get_checkpoint_manager()) {}

std::function<InputScanner::SplitScanner()> InputScanner::prepare_table_scan(
    const ColumnNames& columns, const TableOptions& options) const {
  const TableOptions table_options = context_.get_reject_log().apply_job_policy(options);
  const InputSample* sample = &input_.get_sample(table_options);
  if (!sample->table.is_schema_complete && !has_all_columns(sample->table, columns, options))
    sample = &input_.get_complete_sample(table_options);
  const TableLayout layout = sample->table.infer_layout(columns, options);
  context_.add_note(layout.describe());
  context_.get_output_manager().note_table(
      layout, is_one_table(input_.files()) && !layout.is_quoting_unknown);
  context_.get_reject_log().open_output(table_options);
  // Only the first execution of the flow reports its skipped rows.
  const auto scan_number =
      std::make_shared<std::optional<std::uint64_t>>(context_.get_reject_log().begin_scan());
  return [=, &context = context_, &input = input_]() -> SplitScanner {
    return SplitScanner(std::in_place_type<TableReader>, context, input, *sample,
                        ScanOptions{.columns = columns, .table_options = table_options},
                        std::exchange(*scan_number, std::nullopt));
  };
}

void InputScanner::map_splits(Splitting splitting,
                              const std::function<void(SplitReader&)>& map_split) const {
  Monitor& monitor = context_.get_monitor();
  Counter& line_count = context_.get_counters()[{"input", "lines"}];
  InputMeter meter(context_.get_communicator(), monitor, input_);
  const std::function map_and_count = [&](SplitReader& reader) {
    map_split(reader);
    line_count += reader.line_count;
  };
  input_.for_each_split(
      scheduler_, splitting,
      [&](SplitReader& reader) { meter.measure_split(reader, map_and_count); },
      [&](const Split& split) { monitor.advance_restored(split.end - split.begin); });
}

}  // namespace millrace
