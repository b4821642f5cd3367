// Executes the scans of a Source: samples its files and maps their splits.
#pragma once

#include <functional>

#include "millrace/formats/row_batch.hpp"
#include "millrace/runtime/input/input_set.hpp"
#include "millrace/runtime/task_scheduler.hpp"

namespace millrace {

class Context;

/// A stateless view of one InputSet of a job. All its functions are collective.
class InputScanner {
 public:
  using BatchVisitor = std::function<void(const RowBatch&)>;
  /// Visits the batches of one split. It keeps state between the splits of a scan.
  using SplitScanner = std::move_only_function<void(SplitReader&, const BatchVisitor&)>;

  /// Borrows both.
  InputScanner(Context& context, const InputSet& input);

  /// Infers and reports the layout. Returns a factory that makes a reader for each scan.
  std::function<SplitScanner()> prepare_table_scan(const ColumnNames& columns,
                                                   const TableOptions& options) const;

  /// Returns false if an earlier attempt completed the scan; otherwise call map_splits().
  [[nodiscard]] bool begin_scan() const { return scheduler_.begin_phase(); }
  /// Calls `map_split` on exactly one rank for each split that no earlier attempt completed.
  void map_splits(Splitting splitting, const std::function<void(SplitReader&)>& map_split) const;

 private:
  Context& context_;
  const InputSet& input_;
  TaskScheduler scheduler_;
};

}  // namespace millrace
