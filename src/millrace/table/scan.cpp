#include "millrace/table/scan.hpp"

#include <algorithm>

#include "millrace/columnar/column_buffer.hpp"

namespace millrace::table {

ScanOperator::ScanOperator(Job& job, const BoundPlan& plan)
    : plan_(plan), rows_(plan.tables.front()) {
  if (plan.scan_program) evaluator_.emplace(*plan.scan_program);
  for (const BoundKeyFilter& filter : plan.key_filters) {
    const KeyFile file(job, filter.definition);
    key_filters_.push_back(
        {&filter, file,
         KeyProbe(file.build_lookup(), JoinKeyEncoder(filter.definition.key_terminator)),
         MatchCounters(job, "filter")});
  }
}

SelectedRows& ScanOperator::filter_batch(const RowBatch& batch) {
  RecordBatch records = batch.get_record_batch();
  records.lines = plan_.copies_lines ? batch.lines() : Texts();
  rows_.reset(records);
  for (KeyFilterState& state : key_filters_) apply_key_filter(state);
  if (evaluator_) filter_rows(*evaluator_, rows_);
  return rows_;
}

void ScanOperator::apply_key_filter(KeyFilterState& state) {
  const bool is_inverted = state.filter->definition.is_inverted;
  const std::span matches = state.probe.find_matches(rows_, state.filter->column);
  rows_.select_rows([&](std::size_t i) { return static_cast<bool>(matches[i]) != is_inverted; });
  state.counters.add_rows(matches.size(),
                          is_inverted ? matches.size() - rows_.size() : rows_.size());
}

void ScanOperator::report_unmatched_keys(const Job& job) const {
  const BoundTable& table = plan_.tables.front();
  for (const KeyFilterState& state : key_filters_) {
    if (!state.counters.has_only_misses(job)) continue;
    const plan::KeyFilter& definition = state.filter->definition;
    std::vector<std::string> keys = table.sample.get_first_values(table.layout, definition.column);
    for (std::string& key : keys) key.resize(extract_key(key, definition.key_terminator).size());
    state.file.check_single_column(keys);
    warn_of_no_match(job, state.file.get_path(), keys, state.file.get_first_keys());
  }
}

}  // namespace millrace::table
