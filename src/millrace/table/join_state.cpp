#include "millrace/table/join_state.hpp"

#include <array>
#include <format>

#include "millrace/columnar/cast.hpp"

namespace millrace::table {
namespace {

/// Returns a column of `row_count` nulls, at most RecordBatch::max_row_count.
Column get_null_cells(DataType type, std::size_t row_count) {
  static constexpr std::array<std::uint64_t, RecordBatch::max_row_count / 64 + 1> validity{};
  return visit_type(type, [&]<class T> {
    static const std::vector<std::conditional_t<std::is_same_v<T, bool>, char, T>> values(
        RecordBatch::max_row_count);
    return Column(type, values.data(), row_count, validity.data());
  });
}

}  // namespace

std::vector<std::size_t> list_source_fields(const BoundPlan& plan, std::size_t table_index) {
  std::vector<std::size_t> fields;
  for (std::size_t i = 0; i < plan.fields.size(); ++i)
    if (!plan.fields[i].is_computed && plan.fields[i].table == table_index) fields.push_back(i);
  return fields;
}

JoinState::JoinState(Job& job, const BoundPlan& plan) : plan_(plan) {
  const BoundTable& input = plan.tables.front();
  for (std::size_t i = 1; i < plan.tables.size(); ++i) {
    const BoundTable& table = plan.tables[i];
    joins_.push_back({i, table,
                      JoinKeyEncoder(input.layout.project_schema(get_input_keys(input, table)),
                                     table.layout.project_schema(table.keys)),
                      MatchCounters(job, std::format("join {} ({})", i + 1, table.name))});
  }
  if (!joins_.empty()) multiplied_ = &job.counter("join", "multiplied");
  for (const std::size_t field : list_source_fields(plan, 0)) {
    const auto key = find_full_join_key(plan.tables, input.columns[plan.fields[field].column]);
    input_columns_.push_back(key ? InputColumn{field, key->index, key->common_type.has_value()}
                                 : InputColumn{field});
  }
}

Column JoinState::widen_key(const InputColumn& column, const Column& cells, Arena& arena) const {
  return column.is_widened ? cast_column(cells, plan_.field_schema.fields[column.field], arena)
                           : cells;
}

std::span<const Column> JoinState::get_input_columns(SelectedRows& input) const {
  const std::span columns = allocate_array<Column>(input.get_arena(), input_columns_.size());
  for (std::size_t i = 0; const InputColumn& column : input_columns_) {
    columns[i++] =
        widen_key(column, input.get_column(plan_.fields[column.field].column), input.get_arena());
  }
  return columns;
}

std::span<const Column> JoinState::gather_input_columns(const SelectedRows& input,
                                                        std::span<const std::uint16_t> rows,
                                                        Arena& arena) const {
  const std::span columns = allocate_array<Column>(arena, input_columns_.size());
  for (std::size_t i = 0; const InputColumn& column : input_columns_) {
    const Column& cells = input.get_batch().columns[plan_.fields[column.field].column];
    columns[i++] = widen_key(column, gather_cells(cells, rows, arena), arena);
  }
  return columns;
}

EncodedTableRows JoinState::encode_table_rows(const TableJoin& join, const RecordBatch& batch) {
  arena_.clear();
  const std::span keys = batch.columns.last(join.table.keys.size());
  return {
      join.key_encoder.encode_keys(keys, arena_),
      row_encoder_.encode_rows(batch.columns.first(join.table.columns.size()), batch.row_count),
      join.keeps_unmatched_table_rows() ? encode_substitute_rows(keys, batch.row_count) : Texts()};
}

Texts JoinState::encode_substitute_rows(std::span<const Column> keys, std::size_t row_count) {
  const std::span columns = allocate_array<Column>(arena_, input_columns_.size());
  for (std::size_t i = 0; const InputColumn& column : input_columns_) {
    columns[i++] = column.key_index
                       ? widen_key(column, keys[*column.key_index], arena_)
                       : get_null_cells(plan_.field_schema.fields[column.field].type, row_count);
  }
  return substitute_encoder_.encode_rows(columns, row_count);
}

}  // namespace millrace::table
