#include "millrace/table/aggregate_output.hpp"

#include <ranges>

#include "millrace/columnar/cast.hpp"
#include "millrace/columnar/row_codec.hpp"
#include "millrace/table/aggregate_input.hpp"
#include "millrace/util/strings.hpp"

namespace millrace::table {

GroupWriter::GroupWriter(const BoundPlan& plan)
    : schema_(plan.result_schema),
      keys_(plan.aggregate.value().keys),
      codecs_(make_key_codecs(plan)),
      sink_(plan),
      scalars_(schema_.fields.size() - keys_.size()),
      scalar_columns_(scalars_.size()) {}

void GroupWriter::write_groups(const GroupBatch& groups, RowWriter& writer) {
  arena_.clear();
  if (try_write_groups(groups, writer)) [[likely]]
    return;
  // A cell's type must not depend on the other groups of its batch, which vary with the rank count.
  for (std::size_t index = 0; index < groups.keys.size(); ++index) {
    const auto row = static_cast<std::uint16_t>(index);
    arena_.clear();
    for (auto&& [cell, column] : std::views::zip(scalar_columns_, groups.results))
      cell = gather_cells(column, {&row, 1}, arena_);
    try_write_groups({groups.keys.subspan(row, 1), scalar_columns_}, writer);
  }
}

void GroupWriter::write_encoded_group(std::string_view key, std::string_view results,
                                      RowWriter& writer) {
  arena_.clear();
  key = arena_.copy(key);
  const char* input = results.data();
  for (auto&& [cell, scalar] : std::views::zip(scalar_columns_, scalars_))
    cell = decode_cell(input, scalar);
  try_write_groups({{&key, 1}, scalar_columns_}, writer);
}

bool GroupWriter::try_write_groups(const GroupBatch& groups, RowWriter& writer) {
  columns_.clear();
  unread_keys_.assign_range(groups.keys);
  for (const GroupCellCodec& codec : codecs_) {
    const std::optional<Column> column = codec.decode_cells(unread_keys_, arena_);
    if (!column) return false;
    columns_.push_back(*column);
  }
  for (const Column& result : groups.results) {
    const std::optional<Column> column =
        result.type() == DataType::number
            ? narrow_numbers(result.get_values<Number>(), schema_.fields[columns_.size()].type,
                             arena_)
            : result;
    if (!column) return false;
    columns_.push_back(*column);
  }
  const RecordBatch batch{.schema = &schema_, .columns = columns_, .row_count = groups.keys.size()};
  if (batch.row_count == 1 && !sink_.has_projection()) {
    write_single_row(batch, writer);
  } else {
    sink_.write_batch(batch, writer);
  }
  return true;
}

Texts GroupWriter::extract_partition_keys(Texts keys) {
  arena_.clear();
  unread_keys_.assign_range(keys);
  std::vector<Texts> partition_cells;
  for (const auto& [key, codec] : std::views::zip(keys_, codecs_)) {
    const std::span cells = allocate_array<std::string_view>(arena_, keys.size());
    std::ranges::copy(unread_keys_, cells.begin());
    codec.decode_cells(unread_keys_, arena_);
    if (!key.is_top_k_partition) continue;
    for (auto&& [cell, unread_key] : std::views::zip(cells, unread_keys_))
      cell.remove_suffix(unread_key.size());
    partition_cells.emplace_back(cells);
  }
  return concatenate_cells(partition_cells, keys.size(), arena_);
}

std::string GroupWriter::format_key(std::string_view key, bool is_partition_key) const {
  Arena arena;
  std::vector<std::string_view> cells;
  for (const auto& [definition, codec] : std::views::zip(keys_, codecs_)) {
    if (is_partition_key && !definition.is_top_k_partition) continue;
    cells.push_back(cast_to_text(codec.decode_cells({&key, 1}, arena).value(), arena).front());
  }
  return join_strings(cells, ", ");
}

}  // namespace millrace::table
