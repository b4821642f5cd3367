#include "millrace/table/join_table.hpp"

#include <array>

#include "millrace/mpi/topology.hpp"
#include "millrace/runtime/cache/broadcast_file.hpp"
#include "millrace/runtime/context.hpp"
#include "millrace/table/column_resolver.hpp"

namespace millrace::table {
namespace {

void add_encoded_rows(const EncodedTableRows& batch, CollectiveHashTable& hash_table) {
  for (std::size_t row = 0; row < batch.keys.size(); ++row) {
    if (!batch.substitute_input_rows.empty()) {
      hash_table.add_row(batch.keys[row],
                         std::array{batch.rows[row], batch.substitute_input_rows[row]});
    } else if (!batch.keys[row].empty()) {
      hash_table.add_row(batch.keys[row], batch.rows.subspan(row, 1));
    }
  }
}

}  // namespace

JoinTable build_join_table(Job& job, JoinState& state, const TableJoin& join) {
  const StageExecutor executor = job.get_executor();
  Communicator& communicator = executor.get_context().get_communicator();
  const BoundTable& table = join.table;
  auto hash_table = std::make_unique<CollectiveHashTable>(
      executor.get_context(), table.name, join.keeps_unmatched_table_rows() ? 2 : 1);
  const auto parsing_rank_count = static_cast<std::size_t>(
      table.source ? communicator.get_topology().get_node_rank_count() : 1);
  const ColumnNames columns = get_requested_columns(table);
  const DecimalSeparator separator =
      table.layout.project_schema(columns).fields.front().decimal_separator;
  bool has_other_separator = false;
  const auto add_batch = [&](const RecordBatch& batch) {
    add_encoded_rows(state.encode_table_rows(join, batch), *hash_table);
    hash_table->check_capacity(parsing_rank_count);
    has_other_separator |= batch.schema->fields.front().decimal_separator != separator;
  };

  if (table.source) {
    const auto scan = OpenFlow(table.source->row_batches(columns, table.options)).get_producer();
    detail::SinkStep step([&](SegmentId segment) { hash_table->begin_chunk(segment.number); },
                          [&](const RowBatch& batch) { add_batch(batch.get_record_batch()); });
    executor.run_repeated_action([&] { scan(step); });
  } else {
    job.note_table(table.layout);
    if (communicator.is_root()) {
      table.broadcast_file->read_rows(columns, table.options, [&](const RecordBatch& batch) {
        add_batch(batch);
        communicator.poll();
      });
    }
  }
  hash_table->finish_table();
  return {std::move(hash_table), communicator.all_reduce_sum(has_other_separator ? 1 : 0) != 0};
}

}  // namespace millrace::table
