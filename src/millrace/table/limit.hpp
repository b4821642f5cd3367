// The execution of plan::Limit, which is the same after every operator.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "millrace/table/open_flow.hpp"

namespace millrace::table {

struct LimitedOutput {
  /// Without it, all rows are written.
  std::optional<std::uint64_t> row_limit;
  /// The columns of the rows. If it is null, the rows are written by RowWriter::copy_row().
  const Schema* schema = nullptr;
  std::function<void(RowWriter&)> write_header;
};

/// Collective: the implementation of write_with_limit() for an `output` with a `row_limit`.
void write_first_rows(StageExecutor executor, const LimitedOutput& output,
                      const std::function<void(detail::WriteStep&)>& produce_rows);

/// Collective: runs `flow`, whose last step writes to a RowWriter, and outputs its first rows. A
/// scan in the last stage of `flow` skips the input that cannot contribute to them.
template <class Producer>
void write_with_limit(const Flow<Producer>& flow, const LimitedOutput& output) {
  if (!output.row_limit) return flow.write_below(output.write_header);
  const OpenFlow open_flow(flow);
  write_first_rows(open_flow.get_executor(), output, std::cref(open_flow.get_producer()));
}

}  // namespace millrace::table
