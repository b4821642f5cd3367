#include "millrace/shuffle/hash_aggregator.hpp"

#include <algorithm>
#include <format>
#include <map>
#include <ranges>

#include "millrace/columnar/cast.hpp"
#include "millrace/shuffle/shuffle_context.hpp"
#include "millrace/shuffle/statistic_definition.hpp"
#include "millrace/util/error.hpp"

namespace millrace {
namespace {

/// Bounds the memory of the results if there are many measures.
constexpr std::size_t max_result_cell_count = 64 * RecordBatch::max_row_count;

constexpr std::size_t no_argument = SIZE_MAX;

DataType get_argument_type(const AggregateSpec& spec, const Measure& measure) {
  return measure.column < spec.column_types.size() ? spec.column_types[measure.column]
                                                   : DataType::number;
}

bool has_collector(const Measure& measure) {
  return get_statistic_definition(measure.statistic).make_collector != nullptr;
}

bool has_count(std::span<const Measure> measures) {
  return std::ranges::contains(measures, Measure::count, &Measure::statistic);
}

/// Converts an integer column to a type of visit_argument(), and returns any other unchanged.
Column widen_integers(const Column& column, Arena& arena) {
  if (column.type() == DataType::uint64)
    return {DataType::number, cast_to_numbers(column, arena).data(), column.size()};
  return visit_type(column.type(), [&]<class T> {
    if constexpr (std::is_integral_v<T> && sizeof(T) < sizeof(std::int64_t)) {
      // The value of a null `bool` need not be a valid representation.
      using Source = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;
      const std::span values = allocate_array<std::int64_t>(arena, column.size());
      std::ranges::copy(column.get_values<Source>(), values.begin());
      return Column(DataType::int64, values.data(), column.size(), column.get_validity());
    }
    return column;
  });
}

}  // namespace

Weight AggregateSpec::get_key_weight() const {
  return has_count(measures) && std::ranges::none_of(measures, has_collector) ? Weight::rows
                                                                              : Weight::bytes;
}

HashAggregator::HashAggregator(const AggregateSpec& spec, ShuffleContext& shuffle_context)
    : max_result_count_(std::clamp(max_result_cell_count / (spec.measures.size() + 1), 1UZ,
                                   RecordBatch::max_row_count)) {
  char* cells =
      result_cells_.reserve_for<char>(spec.measures.size() * max_result_count_ * max_cell_size);
  results_.reserve(spec.measures.size());
  for (const Measure& measure : spec.measures) {
    if (measure.statistic == Measure::quantile && !(measure.fraction >= 0 && measure.fraction <= 1))
      throw UsageError(std::format("a quantile must be from 0 to 1, not {}", measure.fraction));
    const Field argument{.name = {}, .type = get_argument_type(spec, measure)};
    const DataType type =
        get_statistic_definition(measure.statistic).describe_result(argument).type;
    results_.push_back({.type = std::max(type, DataType::number), .cells = cells});
    cells += max_result_count_ * max_cell_size;
  }
  add_states(spec);
  add_collectors(spec, shuffle_context);

  merged_entry_.reserve(entry_size);
  for (const StateSlot& slot : states_)
    slot.function->initialize_states({merged_entry_.data() + slot.offset}, 1);
}

HashAggregator::HashAggregator(HashAggregator&& other) noexcept = default;

HashAggregator::~HashAggregator() {
  for (const StateSlot& slot : states_)
    slot.function->destroy_states({merged_entry_.data() + slot.offset}, 1);
}

void HashAggregator::add_states(const AggregateSpec& spec) {
  std::map<std::tuple<std::size_t, std::size_t, std::type_index>, std::size_t> offsets;
  const auto add_state = [&](const Measure& measure) {
    const StatisticDefinition& definition = get_statistic_definition(measure.statistic);
    StateSlot slot{&definition.get_function(get_argument_type(spec, measure)),
                   definition.argument_count > 0 ? measure.column : no_argument,
                   definition.argument_count > 1 ? measure.second_column : no_argument, entry_size};
    const auto [entry, is_new] = offsets.try_emplace(
        {slot.column, slot.second_column, slot.function->get_state_type()}, entry_size);
    slot.offset = entry->second;
    if (is_new) {
      states_.push_back(slot);
      entry_size += round_up(slot.function->get_state_size(), alignof(PackedKey));
    }
    return slot;
  };
  // Weight::rows requires that the count is first, and a record cannot have an empty value.
  if (has_count(spec.measures) || std::ranges::all_of(spec.measures, has_collector))
    add_state({Measure::count});
  for (auto&& [measure, result] : std::views::zip(spec.measures, results_)) {
    if (has_collector(measure)) continue;
    const StateSlot slot = add_state(measure);
    result.function = slot.function;
    result.state_offset = slot.offset;
  }
}

void HashAggregator::add_collectors(const AggregateSpec& spec, ShuffleContext& shuffle_context) {
  const auto get_factory = [](const Measure& measure) {
    return get_statistic_definition(measure.statistic).make_collector;
  };
  for (std::size_t index = 0; index < spec.measures.size(); ++index) {
    const Measure& measure = spec.measures[index];
    if (!has_collector(measure)) continue;
    auto slot = std::ranges::find_if(collectors_, [&](const CollectorSlot& other) {
      return other.column == measure.column &&
             get_factory(other.measures.front()) == get_factory(measure);
    });
    if (slot == collectors_.end()) slot = collectors_.emplace(slot, nullptr, measure.column);
    slot->measures.push_back(measure);
    slot->measure_indexes.push_back(index);
    slot->results.emplace_back();
  }
  for (CollectorSlot& slot : collectors_) {
    slot.collector = get_factory(slot.measures.front())(
        {.shuffle_context = &shuffle_context,
         .map_bytes = shuffle_context.quotas.table / 2 / collectors_.size(),
         .reduce_bytes = shuffle_context.quotas.side_table / collectors_.size()});
  }
}

std::size_t HashAggregator::bytes() const {
  std::size_t total = heap_bytes_;
  for (const CollectorSlot& slot : collectors_) total += slot.collector->get_bytes();
  return total;
}

bool HashAggregator::is_full(const KeyTable& keys) {
  return std::ranges::any_of(collectors_, [&](const CollectorSlot& slot) {
    return slot.collector->is_full(keys.bytes());
  });
}

[[gnu::always_inline]] inline void HashAggregator::prefetch_entry(const char* entry) const {
  for (std::size_t offset = 0; offset < entry_size; offset += 64)
    __builtin_prefetch(entry + offset);
  __builtin_prefetch(entry + entry_size - 1);
}

void HashAggregator::apply(KeyTable& keys, std::span<const std::uint32_t> groups,
                           std::span<const Column> columns) {
  arena_.clear();
  columns_.assign_range(columns);
  update_entries(keys, groups);
}

void HashAggregator::apply(KeyTable& keys, std::span<const std::uint32_t> groups,
                           NumberColumns columns) {
  columns_.clear();
  for (const std::span<const Number> numbers : columns)
    columns_.emplace_back(DataType::number, numbers.data(), groups.size());
  update_entries(keys, groups);
}

void HashAggregator::update_entries(KeyTable& keys, std::span<const std::uint32_t> groups) {
  if (group_count_ * entry_size > 256_KiB)
    for (const std::uint32_t group : groups) prefetch_entry(get_entry(keys, group));
  // Entry 0 is reserved, so the new entries start at `group_count_ + 1`.
  char* const new_entries = get_entry(keys, group_count_ + 1);
  const std::size_t new_count = keys.size() - std::exchange(group_count_, keys.size());
  for (const StateSlot& slot : states_)
    slot.function->initialize_states({new_entries + slot.offset, entry_size}, new_count);
  if (groups.empty()) return;

  for (CollectorSlot& slot : collectors_)
    slot.collector->add_values(groups, columns_.at(slot.column));
  const auto get_argument = [&](std::size_t index) {
    return index == no_argument ? Column()
                                : columns_[index] = widen_integers(columns_.at(index), arena_);
  };
  for (const auto& [function, column, second_column, offset] : states_) {
    heap_bytes_ += function->update_states({keys.entries() + offset, entry_size}, groups,
                                           get_argument(column), get_argument(second_column));
  }
}

void HashAggregator::write(KeyTable& keys, RunWriter& writer) {
  constexpr std::size_t prefetch_distance = 32;
  const auto sorted = keys.sort();
  for (const CollectorSlot& slot : collectors_) slot.collector->sort_items(group_count_);
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    if (i + prefetch_distance < sorted.size()) {
      prefetch_entry(get_entry(keys, sorted[i + prefetch_distance]));
      const auto* const upcoming =
          std::bit_cast<const PackedKey*>(get_entry(keys, sorted[i + prefetch_distance / 2]));
      if (upcoming->is_long()) __builtin_prefetch(upcoming->get_external_data());
    }
    const char* const entry = get_entry(keys, sorted[i]);
    const std::string_view key = keys.key(sorted[i]);
    writer.add(key, [&](Buffer& output) {
      if (!collectors_.empty()) output.push_back(0);
      for (const StateSlot& slot : states_)
        slot.function->serialize_state(entry + slot.offset, output);
    });
    for (std::size_t tag = 1; const CollectorSlot& slot : collectors_)
      slot.collector->write_chunks(sorted[i], key, tag++, writer);
  }
}

void HashAggregator::clear(KeyTable& keys) {
  if (heap_bytes_ != 0) {
    for (const StateSlot& slot : states_)
      slot.function->destroy_states({get_entry(keys, 1) + slot.offset, entry_size}, group_count_);
  }
  for (const CollectorSlot& slot : collectors_) slot.collector->clear_values();
  group_count_ = 0;
  heap_bytes_ = 0;
}

void HashAggregator::merge_group(GroupReader& groups) {
  if (result_count_ == 0) arena_.clear();
  merged_bytes_ += groups.key().size() + groups.values().size();
  Decoder input(groups.values().substr(collectors_.empty() ? 0 : 1), arena_);
  for (const StateSlot& slot : states_)
    slot.function->deserialize_state(input, merged_entry_.data() + slot.offset);
  while (groups.next_record()) merge_record(groups.values());
  finalize_group();
}

void HashAggregator::merge_record(std::string_view values) {
  merged_bytes_ += values.size();
  Decoder input(values, arena_);
  if (!collectors_.empty()) {
    if (const auto tag = input.read<EncodingMode::unordered, std::size_t>(); tag != 0)
      return collectors_[tag - 1].collector->merge_chunk(input.get_remaining());
  }
  for (const StateSlot& slot : states_)
    slot.function->merge_state(input, merged_entry_.data() + slot.offset);
}

void HashAggregator::finalize_group() {
  const std::size_t row = result_count_++;
  for (ResultColumn& result : results_) {
    if (result.function == nullptr ||
        result.function->finalize_state(merged_entry_.data() + result.state_offset, result.cells,
                                        row, arena_))
      continue;
    if (!std::exchange(result.has_nulls, true)) result.validity.fill(UINT64_MAX);
    result.validity[row / 64] &= ~(std::uint64_t{1} << row % 64);
  }
  for (CollectorSlot& slot : collectors_) {
    slot.collector->finalize_group(slot.measures, slot.results);
    for (const auto& [index, number] : std::views::zip(slot.measure_indexes, slot.results))
      store(results_[index].cells + row * sizeof number, number);
  }
}

std::span<const Column> HashAggregator::take_results() {
  columns_.clear();
  for (ResultColumn& result : results_) {
    columns_.emplace_back(
        result.type, result.cells, result_count_,
        std::exchange(result.has_nulls, false) ? result.validity.data() : nullptr);
  }
  result_count_ = merged_bytes_ = 0;
  return columns_;
}

}  // namespace millrace
