// Reads the scanned table, and applies the filters that precede all joins.
#pragma once

#include <vector>

#include "millrace/formats/row_batch.hpp"
#include "millrace/table/bound_plan.hpp"
#include "millrace/table/field_evaluator.hpp"
#include "millrace/table/key_file.hpp"
#include "millrace/table/key_matching.hpp"
#include "millrace/table/selected_rows.hpp"

namespace millrace::table {

class ScanOperator {
 public:
  /// Collective: broadcasts the key files. `plan` is borrowed.
  ScanOperator(Job& job, const BoundPlan& plan);

  /// Collective: returns a Flow of `SelectedRows&`, whose columns are the table's `columns`.
  auto make_flow() {
    const BoundTable& table = plan_.tables.front();
    return table.source->row_batches(table.columns, table.options)
        .map([this](const RowBatch& batch, auto& emit) { emit(filter_batch(batch)); });
  }

  /// Collective, after the flow has run: warns of each key filter that no row matched.
  void report_unmatched_keys(const Job& job) const;

 private:
  struct KeyFilterState {
    const BoundKeyFilter* filter;
    KeyFile file;
    KeyProbe probe;
    MatchCounters counters;
  };

  SelectedRows& filter_batch(const RowBatch& batch);
  void apply_key_filter(KeyFilterState& state);

  const BoundPlan& plan_;
  std::vector<KeyFilterState> key_filters_;
  std::optional<expression::Evaluator> evaluator_;
  SelectedRows rows_;
};

}  // namespace millrace::table
