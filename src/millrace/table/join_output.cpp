#include "millrace/table/join_output.hpp"

#include <algorithm>
#include <format>

#include "millrace/table/join_state.hpp"

namespace millrace::table {
namespace {

/// The encoded rows of the scanned table have a cell per field, and the others one per column.
Schema describe_encoded_rows(const BoundPlan& plan, std::size_t table_index) {
  const BoundTable& table = plan.tables[table_index];
  if (table_index != 0) return table.layout.project_schema(table.columns);
  Schema schema;
  if (plan.tables.size() == 1) return schema;
  for (const std::size_t field : list_source_fields(plan, 0))
    schema.fields.push_back(plan.field_schema.fields[field]);
  return schema;
}

}  // namespace

JoinOutput::TableFields::TableFields(const BoundPlan& plan, std::size_t table_index)
    : fields(list_source_fields(plan, table_index)),
      schema(describe_encoded_rows(plan, table_index)),
      decoder(schema) {}

JoinOutput::JoinOutput(const BoundPlan& plan)
    : plan_(plan),
      schema_(plan.field_schema),
      columns_(plan.fields.size()),
      rows_(plan),
      evaluator_(plan) {
  for (std::size_t i = 0; i < plan.tables.size(); ++i) tables_.emplace_back(plan, i);
}

void JoinOutput::set_decimal_separator(std::size_t table_index, DecimalSeparator separator) {
  for (const std::size_t field : tables_[table_index].fields)
    schema_.fields[field].decimal_separator = separator;
}

void JoinOutput::emit_projection(const RecordBatch& input, const BatchConsumer& consumer) {
  for (const std::size_t field : tables_.front().fields)
    columns_[field] = input.columns[plan_.fields[field].column];
  emit_batch(input, consumer);
}

void JoinOutput::set_input_columns(std::span<const Column> columns) {
  for (std::size_t i = 0; const std::size_t field : tables_.front().fields)
    columns_[field] = columns[i++];
}

std::size_t JoinOutput::decode_rows(std::size_t table_index, Texts rows) {
  TableFields& table = tables_[table_index];
  if (table.fields.empty()) return rows.size();
  const RecordBatch batch = table.decoder.decode_rows(rows);
  if (table_index == 0) {
    set_input_columns(batch.columns);
  } else {
    for (const std::size_t field : table.fields)
      columns_[field] = batch.columns[plan_.fields[field].column];
  }
  return batch.row_count;
}

void JoinOutput::emit_rows(std::size_t row_count, const BatchConsumer& consumer,
                           const RowLocator* locator) {
  for (Column& column : columns_) {
    if (column.size() <= row_count) continue;
    const void* const values = visit_type(
        column.type(), [&]<class T> -> const void* { return column.get_values<T>().data(); });
    column = {column.type(), values, row_count, column.get_validity()};
  }
  emit_batch({.row_count = row_count, .locator = locator != nullptr ? locator : this}, consumer);
}

void JoinOutput::emit_encoded_rows(Texts input_rows, Texts table_rows,
                                   const BatchConsumer& consumer) {
  while (!input_rows.empty()) {
    const std::size_t row_count = decode_rows(1, table_rows.first(decode_rows(0, input_rows)));
    emit_rows(row_count, consumer);
    input_rows = input_rows.subspan(row_count);
    table_rows = table_rows.subspan(row_count);
  }
}

void JoinOutput::emit_batch(RecordBatch batch, const BatchConsumer& consumer) {
  batch.schema = &schema_;
  batch.columns = columns_;
  rows_.reset(batch);
  evaluator_.evaluate_fields(rows_);
  consumer.consume_batch(rows_);
}

void JoinOutput::reject_row(std::size_t /*row*/, std::string_view reason) const {
  throw Error(std::format("the join of {} with {}: {}", plan_.tables.front().name,
                          plan_.tables.back().name, reason));
}

}  // namespace millrace::table
