// The inlined parts of a shuffle: the encoding of its keys, its map side and its reduce side.
#pragma once

#include <array>
#include <charconv>
#include <cstddef>
#include <functional>
#include <string>
#include <type_traits>

#include "millrace/api/detail/steps.hpp"
#include "millrace/api/records.hpp"
#include "millrace/api/sorted_pairs.hpp"
#include "millrace/shuffle/combiner.hpp"
#include "millrace/shuffle/grouping_store.hpp"
#include "millrace/shuffle/hash_aggregator.hpp"
#include "millrace/shuffle/map_output_buffer.hpp"
#include "millrace/shuffle/merge.hpp"
#include "millrace/util/error.hpp"
#include "millrace/util/serialization.hpp"

namespace millrace {

/// Formats a key for the report: `water`, `42`, `("a.txt", 1.5)`, `[1, 2]`. Only nested strings are
/// quoted. A string or a list of fields is truncated at about 1 KiB.
template <class Key>
std::string format_key(const Key& key, bool is_nested = false) {
  constexpr std::size_t max_size = 1_KiB;
  std::string fields;
  const auto add_field = [&](const auto& field) {
    if (fields.size() < max_size) fields += (fields.empty() ? "" : ", ") + format_key(field, true);
  };
  if constexpr (Text<Key>) {
    const std::string text(std::string_view(key).substr(0, max_size));
    return is_nested ? '"' + text + '"' : text;
  } else if constexpr (std::same_as<Key, char>) {
    return format_key(std::string_view(&key, 1), is_nested);
  } else if constexpr (std::same_as<Key, bool>) {
    return key ? "true" : "false";
  } else if constexpr (detail::Float<Key>) {
    std::array<char, 32> digits{};
    return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), key).ptr};
  } else if constexpr (detail::Integer<Key>) {
    return std::to_string(+key);
  } else if constexpr (std::is_enum_v<Key>) {
    return std::to_string(+static_cast<std::underlying_type_t<Key>>(key));
  } else if constexpr (is_instance<Key, Descending>) {
    return format_key(key.value, is_nested);
  } else if constexpr (Vector<Key>) {
    for (const typename Key::value_type& element : key) add_field(element);
    return '[' + fields + ']';
  } else if constexpr (Compound<Key>) {
    std::apply([&](const auto&... elements) { (add_field(elements), ...); }, tie_fields(key));
    return '(' + fields + ')';
  } else {
    return "";  // encode() rejects the type with a clearer message.
  }
}

namespace detail {

/// Whether encode() accepts T. `depth` ends the recursion for a type that contains itself.
template <class T, int depth = 8>
consteval bool is_encodable() {
  if constexpr (depth == 0 || Text<T> || Integer<T> || Float<T> || std::is_enum_v<T> ||
                SelfEncoding<T>) {
    return true;
  } else if constexpr (Vector<T>) {
    return is_encodable<typename T::value_type, depth - 1>();
  } else if constexpr (Compound<T>) {
    return []<class... Fields>(std::type_identity<std::tuple<Fields...>>) {
      return (is_encodable<std::remove_cvref_t<Fields>, depth - 1>() && ...);
    }(std::type_identity<decltype(tie_fields(std::declval<T&>()))>{});
  } else {
    return false;
  }
}

/// Fails to compile, with one short message, if T cannot be shuffled or persisted.
template <class T>
struct CheckEncodable : std::bool_constant<is_encodable<T>()> {
  static_assert(is_encodable<T>(),
                "unsupported type: a key or value must be a string, a number, an enum, or a tuple, "
                "array, vector or plain struct of those");
};

/// The sort key of a pair: | partition, if any | key | sort key of the value, if any |
template <class Key, class Value, class Partition, class Order>
struct ShuffleKey {
  using KeyType = Key;
  using ValueType = Value;

  static constexpr bool is_partitioned = !std::is_same_v<Partition, Nothing>;
  static constexpr bool sorts_values = !std::is_same_v<Order, Nothing>;
  static constexpr EncodingMode key_mode =
      sorts_values ? EncodingMode::ordered : EncodingMode::ordered_last;

  Partition partitioner;
  std::size_t partition_count = 0;
  Order order;

  /// Whether the key is its own encoding.
  static constexpr bool is_plain_text = Text<Key> && !is_partitioned && !sorts_values;

  void append(Buffer& output, const Key& key, const Value& value) const {
    if constexpr (is_partitioned) {
      const auto index = static_cast<std::size_t>(partitioner(key));
      if (index >= partition_count) [[unlikely]] {
        throw Error("the partitioner returned " + std::to_string(partitioner(key)) +
                    ", but there are " + std::to_string(partition_count) + " partitions");
      }
      encode<EncodingMode::ordered>(output, index);
    }
    encode<key_mode>(output, key);
    if constexpr (sorts_values)
      encode<EncodingMode::ordered_last>(output, std::invoke(order, value));
  }

  /// The size of the prefix of `bytes` whose records must go to one rank.
  static std::size_t get_group_size(std::string_view bytes) {
    Arena scratch;
    Decoder decoder(bytes, scratch);
    if constexpr (is_partitioned) {
      decoder.read<EncodingMode::ordered, std::size_t>();
    } else if constexpr (sorts_values) {
      decoder.read<key_mode, Key>();
    } else {
      return bytes.size();
    }
    return bytes.size() - decoder.get_remaining().size();
  }

  /// Returns a formatter of encoded keys. `text_formatter`, if set, replaces format_key() for a
  /// string key.
  static KeyFormatter make_formatter(const KeyFormatter& text_formatter) {
    return [text_formatter](std::string_view bytes) {
      Arena scratch;
      Decoder decoder(bytes, scratch);
      if constexpr (is_partitioned) decoder.read<EncodingMode::ordered, std::uint64_t>();
      const Key key = decoder.read<key_mode, Key>();
      if constexpr (Text<Key>) {
        if (text_formatter) return text_formatter(key);
      }
      return format_key(key);
    };
  }
};

template <class OutputBuffer>
struct BeginSplit {
  void operator()(SegmentId segment) const { buffer.begin_split(segment); }

  OutputBuffer& buffer;
};

/// Collective: runs the map side of a shuffle, in which `add(item...)` fills `buffer`.
template <class Upstream, class OutputBuffer, class Add>
std::vector<Run> collect_runs(StageExecutor executor, const Upstream& upstream,
                              OutputBuffer& buffer, Add add) {
  SinkStep step(BeginSplit{buffer}, add);
  return executor.run_map_stage({.fill = [&] { upstream(step); },
                                 .seal = [&]() -> const std::vector<Run>& { return buffer.seal(); },
                                 .finish = [&] { return std::move(buffer).finish(); }});
}

/// Makes a ShuffleProducer transfer every value.
template <class Value>
struct KeepValues {
  using Stored = Value;
  static constexpr Weight key_weight = Weight::bytes;

  static GroupingStore make_store() { return {}; }
};

/// Makes a ShuffleProducer fold the values of each key to a `Total` on the map side.
template <class Value, class Combine, class Total = Value>
struct CombineValues {
  using Stored = Total;
  static constexpr bool is_integer_sum =
      is_instance<Combine, std::plus> && Integer<Value> && sizeof(Value) > 1;
  static constexpr Weight sum_weight = std::is_signed_v<Value> ? Weight::signed_sum : Weight::sum;
  static constexpr Weight key_weight = is_integer_sum ? sum_weight : Weight::bytes;

  auto make_store() const { return Combiner<Value, Combine, Total>(combine); }

  Combine combine;
};

enum class ShuffleKind {
  group,      ///< Produces (key, Values&), with all values of a key on one rank.
  sort,       ///< The same, but it may divide the values of a key among ranks.
  top_k,      ///< The same on rank 0 only, for at least the `limit` smallest pairs.
  partition,  ///< Produces a SortedPairs& for each partition.
};

/// Encodes a pair and adds it to a MapOutputBuffer.
template <class SortKey, ShuffleKind kind, class OutputBuffer>
struct AddPair {
  void operator()(const SortKey::KeyType& key, const SortKey::ValueType& value) const {
    if constexpr (kind == ShuffleKind::top_k) {
      encoded_key.clear();
      sort_key.append(encoded_key, key, value);
      if (top_k_filter.admit_key(encoded_key.view())) buffer.add(encoded_key.view(), value);
    } else if constexpr (SortKey::is_plain_text) {
      buffer.add(key, value);
    } else {
      buffer.add_encoded([&](Buffer& bytes) { sort_key.append(bytes, key, value); }, value);
    }
  }

  OutputBuffer& buffer;
  const SortKey& sort_key;
  TopKFilter& top_k_filter;
  Buffer& encoded_key;
};

template <class Upstream, class SortKey, ShuffleKind kind, class ValuePolicy>
struct ShuffleProducer {
  using Key = SortKey::KeyType;
  using Value = SortKey::ValueType;

  void operator()(auto& next) const {
    executor.run_reduce_stage(make_runs(), make_spec(), [&](ReduceTask& task) {
      if constexpr (kind == ShuffleKind::partition) {
        reduce_partitions(task, next);
      } else {
        reduce_groups(task, next);
      }
    });
  }

  ShuffleSpec make_spec() const {
    ShuffleSpec spec{.get_group_size = SortKey::get_group_size,
                     .key_weight = ValuePolicy::key_weight,
                     .key_formatter = SortKey::make_formatter(key_formatter)};
    if (kind == ShuffleKind::sort && !SortKey::is_partitioned) spec.get_group_size = nullptr;
    if (kind == ShuffleKind::top_k) spec.get_group_size = [](std::string_view) { return 0UZ; };
    if (kind == ShuffleKind::partition) spec.assigned_partition_count = sort_key.partition_count;
    return spec;
  }

  std::vector<Run> make_runs() const {
    ShuffleContext& shuffle_context = executor.get_shuffle_context();
    // Duplicates are rare in a sort of keys without values, such as complete lines.
    constexpr bool deduplicates_keys = kind != ShuffleKind::sort || !std::is_same_v<Value, Nothing>;
    MapOutputBuffer buffer(value_policy.make_store(), shuffle_context,
                           get_table_quota(shuffle_context), deduplicates_keys);
    TopKFilter top_k_filter(limit);
    Buffer encoded_key;
    const AddPair<SortKey, kind, decltype(buffer)> add_pair{buffer, sort_key, top_k_filter,
                                                            encoded_key};
    return collect_runs(executor, upstream, buffer, add_pair);
  }

  void reduce_groups(ReduceTask& task, auto& next) const {
    GroupReader groups(executor.get_shuffle_context(), task.take_runs());
    task.attach_reader(groups);
    const std::uint64_t range_segment = task.get_begin_segment();
    Arena scratch;
    Decoder decoder({}, scratch);
    const auto advance = [&]() -> std::optional<std::uint64_t> {
      if (!groups.next_group()) return std::nullopt;
      scratch.clear();
      decoder = Decoder(groups.key(), scratch);
      return SortKey::is_partitioned ? decoder.read<EncodingMode::ordered, std::uint64_t>()
                                     : range_segment;
    };
    task.run_loop(next, advance, [&] {
      const Key key = decoder.read<SortKey::key_mode, Key>();
      if constexpr (SortKey::sorts_values)
        groups.widen_group(groups.key().size() - decoder.get_remaining().size());
      Values<typename ValuePolicy::Stored> values(groups, scratch);
      next(key, values);
    });
  }

  void reduce_partitions(ReduceTask& task, auto& next) const {
    SortedPairs<Key, Value, SortKey::key_mode> cursor(
        executor.get_shuffle_context(), task.take_runs(), true,
        [&](GroupReader& groups) { task.attach_reader(groups); });
    std::uint64_t partition = task.get_begin_segment();
    const auto advance = [&]() -> std::optional<std::uint64_t> {
      if (partition == task.get_end_segment()) return std::nullopt;
      cursor.seek_partition(partition);
      return partition++;
    };
    task.run_loop(next, advance, [&] { next(cursor); });
  }

  StageExecutor executor;
  Upstream upstream;
  SortKey sort_key;
  ValuePolicy value_policy;
  KeyFormatter key_formatter;
  std::size_t limit = 0;
};

using AggregateBuffer = MapOutputBuffer<HashAggregator>;

/// The adapter of Flow::summarize(), whose output items are single groups.
struct SummaryAdapter {
  static void begin_input(AggregateBuffer& /*buffer*/, ShuffleContext& /*shuffle_context*/) {}

  static void add_input(AggregateBuffer& buffer, std::span<const std::string_view> keys,
                        NumberColumns columns) {
    if (keys.size() > KeyTable::queue_size) throw Error("a batch can have up to 512 keys");
    buffer.add_batch(buffer.find_key_ids(keys), columns);
  }

  void emit_groups(HashAggregator& aggregator, GroupReader& groups, auto& next) {
    aggregator.merge_group(groups);
    results.clear();
    for (const Column& column : aggregator.take_results())
      results.push_back(column.get_values<Number>().front());
    next(groups.key(), std::span<const Number>(results));
  }

  std::vector<Number> results;
};

/// A shuffle with a HashAggregator on both sides. `Adapter` has the members of SummaryAdapter. Its
/// emit_groups() consumes the current group and any number of the following ones.
template <class Upstream, class Adapter>
struct AggregateProducer {
  void operator()(auto& next) const {
    const ShuffleSpec spec{.get_group_size = [](std::string_view key) { return key.size(); },
                           .key_weight = aggregate_spec.get_key_weight(),
                           .key_formatter =
                               [this](std::string_view key) {
                                 return key_formatter ? key_formatter(key) : format_key(key);
                               }};
    executor.run_reduce_stage(make_runs(), spec, [&](ReduceTask& task) {
      GroupReader groups(executor.get_shuffle_context(), task.take_runs());
      task.attach_reader(groups);
      HashAggregator aggregator(aggregate_spec, executor.get_shuffle_context());
      Adapter task_adapter = adapter;
      const std::optional segment = task.get_begin_segment();
      const auto advance = [&] { return groups.next_group() ? segment : std::nullopt; };
      task.run_loop(next, advance, [&] { task_adapter.emit_groups(aggregator, groups, next); });
    });
  }

  std::vector<Run> make_runs() const {
    ShuffleContext& shuffle_context = executor.get_shuffle_context();
    AggregateBuffer buffer(HashAggregator(aggregate_spec, shuffle_context), shuffle_context,
                           get_table_quota(shuffle_context));
    adapter.begin_input(buffer, shuffle_context);
    return collect_runs(executor, upstream, buffer, AddInput{adapter, buffer});
  }

  struct AddInput {
    void operator()(auto&&... items) const { adapter.add_input(buffer, items...); }

    const Adapter& adapter;
    AggregateBuffer& buffer;
  };

  StageExecutor executor;
  Upstream upstream;
  AggregateSpec aggregate_spec;
  Adapter adapter;
  KeyFormatter key_formatter;
};

}  // namespace detail
}  // namespace millrace
