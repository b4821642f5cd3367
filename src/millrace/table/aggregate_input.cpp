#include "millrace/table/aggregate_input.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "millrace/columnar/cast.hpp"
#include "millrace/table/declared_column.hpp"
#include "millrace/table/expression/utf8.hpp"
#include "millrace/util/strings.hpp"

namespace millrace::table {
namespace {

Column extract_substrings(const Column& column, const BoundGroupKey& key, Arena& arena) {
  const Texts cells = cast_to_text(column, arena);
  const std::span substrings = allocate_array<std::string_view>(arena, cells.size());
  const bool is_typed = column.type() == DataType::string;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    substrings[i] = expression::slice_characters(is_typed ? cells[i] : trim_whitespace(cells[i]),
                                                 key.first_character, key.end_character);
  }
  return {is_typed ? DataType::string : DataType::text, substrings.data(), substrings.size(),
          column.get_validity()};
}

/// Returns the index of each row's bin, or an infinity.
Column assign_bins(SelectedRows& rows, std::size_t field, const Bins& bins) {
  const Numbers cells = rows.get_numbers(field);
  const std::span indexes = allocate_array<Number>(rows.get_arena(), cells.size());
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const auto bin = bins.find_bin(cells[i]);
    if (!bin && !std::isinf(cells[i].to_double()))
      rows.reject_cell(i, field, "is too large for bins of that width");
    indexes[i] = bin ? Number(*bin) : cells[i];
  }
  return {DataType::number, indexes.data(), indexes.size()};
}

std::size_t count_null_cells(const Column& column) {
  if (column.type() == DataType::number)
    return static_cast<std::size_t>(
        std::ranges::count_if(column.get_values<Number>(), &Number::is_null));
  if (column.type() == DataType::text) {
    return static_cast<std::size_t>(
        std::ranges::count_if(column.get_values<std::string_view>(),
                              [](std::string_view text) { return trim_whitespace(text).empty(); }));
  }
  if (column.get_validity() == nullptr) return 0;
  std::size_t null_count = 0;
  for (std::size_t row = 0; row < column.size(); row += 64) {
    const std::size_t unused_bits = 64 - std::min(column.size() - row, 64UZ);
    null_count +=
        static_cast<std::size_t>(std::popcount(~column.get_validity()[row / 64] << unused_bits));
  }
  return null_count;
}

}  // namespace

std::vector<GroupCellCodec> make_key_codecs(const BoundPlan& plan) {
  const std::vector<BoundGroupKey>& keys = plan.aggregate.value().keys;
  std::vector<GroupCellCodec> codecs;
  codecs.reserve(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i)
    codecs.emplace_back(plan.result_schema.fields[i].type, i + 1 == keys.size(), keys[i].bins);
  return codecs;
}

AggregateInput::AggregateInput(Job& job, const BoundPlan& plan)
    : plan_(plan),
      keys_(plan.aggregate.value().keys),
      codecs_(make_key_codecs(plan)),
      row_counter_(job.counter("aggregate", "rows")),
      empty_cell_counter_(job.counter("aggregate", "empty cells")),
      spec_{plan.aggregate.value().measures},
      key_sources_(keys_.size()),
      key_cells_(keys_.size()) {
  std::map<Argument, std::size_t> argument_indexes;
  for (Measure& measure : spec_.measures) {
    const StatisticDefinition& definition = get_statistic_definition(measure.statistic);
    const auto add_argument = [&](std::size_t field) {
      const DataType type = plan.field_schema.fields[field].type;
      const auto [entry, is_new] = argument_indexes.try_emplace(
          {field, definition.get_argument_mode(type)}, arguments_.size());
      if (is_new) {
        arguments_.push_back(entry->first);
        spec_.column_types.push_back(type);
      }
      return entry->second;
    };
    if (definition.argument_count > 0) measure.column = add_argument(measure.column);
    if (definition.argument_count > 1) measure.second_column = add_argument(measure.second_column);
  }
  argument_columns_.resize(arguments_.size());
}

void AggregateInput::begin_input(detail::AggregateBuffer& buffer, std::size_t cache_bytes) {
  cache_.emplace(cache_bytes);
  if (!keys_.empty()) return;
  // Without keys, the only group exists even if it has no rows.
  const std::string_view key;
  buffer.find_key_ids({&key, 1});
  buffer.add_batch({}, std::span<const Column>());
}

void AggregateInput::add_rows(detail::AggregateBuffer& buffer, SelectedRows& rows) {
  for (const BoundGroupKey& key : keys_) {
    if (!key.bins) continue;
    const Numbers cells = rows.get_numbers(key.field);
    rows.select_rows([&](std::size_t i) {
      return !cells[i].is_null() && (cells[i].is_integer() || !std::isnan(cells[i].to_double()));
    });
    empty_cell_counter_ += cells.size() - rows.size();
  }
  if (rows.size() == 0) return;
  row_counter_ += rows.size();
  for (std::size_t i = 0; i < keys_.size(); ++i) key_sources_[i] = load_key_source(rows, i);
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    argument_columns_[i] = load_argument(rows, arguments_[i]);
    empty_cell_counter_ += count_null_cells(argument_columns_[i]);
  }
  const std::span<const Column> arguments = argument_columns_;

  GroupCache& cache = cache_.value();
  if (std::exchange(flush_count_, buffer.get_flush_count()) != buffer.get_flush_count())
    cache.clear();
  const std::span groups = std::span(groups_).first(rows.size());
  if (!cache.find_groups(key_sources_, groups))
    return buffer.add_batch(buffer.find_key_ids(encode_keys(rows, std::nullopt)), arguments);

  // Group 0 is a miss. This loop vectorizes, and most batches have no miss.
  std::uint32_t miss_bits = 0;
  for (const std::uint32_t group : groups) miss_bits |= group - 1;
  std::size_t miss_count = 0;
  if (miss_bits >> 31 != 0) {
    for (std::size_t index = 0; index < groups.size(); ++index) {
      missed_indexes_[miss_count] = static_cast<std::uint16_t>(index);
      miss_count += groups[index] == 0 ? 1U : 0U;
    }
    const std::span misses = std::span(missed_indexes_).first(miss_count);
    const auto key_ids = buffer.find_key_ids(encode_keys(rows, misses));
    for (std::size_t i = 0; i < miss_count; ++i) {
      groups[misses[i]] = key_ids[i];
      cache.store_group(misses[i], key_ids[i]);
    }
  }
  buffer.add_batch(groups, arguments, groups.size() - miss_count);
}

Column AggregateInput::load_argument(SelectedRows& rows, const Argument& argument) const {
  if (argument.mode == ArgumentMode::declared_type) return load_declared_type(rows, argument.field);
  if (argument.mode == ArgumentMode::any_type ||
      rows.get_batch().columns[argument.field].type() <= DataType::number)
    return rows.get_column(argument.field);
  return {DataType::number, rows.get_numbers(argument.field).data(), rows.size()};
}

Column AggregateInput::load_declared_type(SelectedRows& rows, std::size_t field) const {
  return get_declared_column(rows, field, plan_.field_schema.fields[field]);
}

Column AggregateInput::load_key_source(SelectedRows& rows, std::size_t key_index) const {
  const BoundGroupKey& key = keys_[key_index];
  if (key.bins) return assign_bins(rows, key.field, *key.bins);
  return codecs_[key_index].requires_declared_type() ? load_declared_type(rows, key.field)
                                                     : rows.get_column(key.field);
}

Texts AggregateInput::encode_keys(SelectedRows& rows,
                                  std::optional<std::span<const std::uint16_t>> indexes) {
  Arena& arena = rows.get_arena();
  for (std::size_t i = 0; i < keys_.size(); ++i) {
    Column column = key_sources_[i];
    column.set_dictionary(nullptr);
    if (indexes) column = gather_cells(column, *indexes, arena);
    if (keys_[i].has_substring()) column = extract_substrings(column, keys_[i], arena);
    key_cells_[i] =
        codecs_[i].encode_cells(column, rows.get_decimal_separator(keys_[i].field), arena);
  }
  return concatenate_cells(key_cells_, indexes ? indexes->size() : rows.size(), arena);
}

}  // namespace millrace::table
