// Pairs, a Flow of keys and values, with the transformations that shuffle.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "millrace/api/detail/shuffle.hpp"
#include "millrace/api/flow.hpp"

namespace millrace {
namespace detail {

// The functions that the steps of Pairs pass to map().

template <class Predicate>
struct FilterPairs {
  void operator()(const auto& key, const auto& value, auto& emit) const {
    if (predicate(key, value)) emit(key, value);
  }

  Predicate predicate;
};

template <class Combine>
struct FoldValues {
  void operator()(const auto& key, auto& values, auto& emit) const {
    emit(key, fold_values(values, combine));
  }

  Combine combine;
};

template <class Float>
struct RoundExactSum {
  void operator()(const auto& key, Values<ExactSum>& sums, auto& emit) const {
    emit(key, static_cast<Float>(fold_values(sums, std::plus{}).value()));
  }
};

struct FlattenValues {
  void operator()(const auto& key, auto& values, auto& emit) const {
    for (const auto& value : values) emit(key, value);
  }
};

struct LimitValues {
  void operator()(const auto& key, auto& values, auto& emit) {
    for (auto value = values.begin(); remaining > 0 && value != values.end(); ++value, --remaining)
      emit(key, *value);
  }

  std::size_t remaining;
};

}  // namespace detail

/// After reduce(), group(), sorted() or first(), the items are sorted by key across all ranks, and
/// a map() starts the next stage.
template <class Key, class Value, class Producer, class Partition, class Order>
class [[nodiscard]] Pairs : public Flow<Producer> {
  using SortKey = detail::ShuffleKey<Key, Value, Partition, Order>;
  using ShuffleKind = detail::ShuffleKind;

 public:
  explicit Pairs(Flow<Producer> flow, SortKey sort_key = {})
      : Flow<Producer>(std::move(flow)), sort_key_(std::move(sort_key)) {}

  /// Keeps the pairs for which `predicate(key, value)` is true.
  template <class Predicate>
  auto filter(Predicate predicate) const {
    static_assert(!SortKey::is_partitioned && !SortKey::sorts_values,
                  "call filter() before partition_by() and sort_values_by()");
    return this->template map<Key, Value>(detail::FilterPairs<Predicate>{std::move(predicate)});
  }

  /// Makes the next shuffle assign each key to part `partitioner(key)`, which must be less than
  /// `partition_count`. Each part is sorted separately.
  template <class Function>
  auto partition_by(std::size_t partition_count, Function partitioner) const {
    StageExecutor::check_partition_count(partition_count);
    return Pairs<Key, Value, Producer, Function, Order>(
        Flow<Producer>(*this), {std::move(partitioner), partition_count, sort_key_.order});
  }

  /// Makes the next shuffle sort each key's values by `order(value)`, and then by input order.
  template <class Function = std::identity>
  auto sort_values_by(Function order = {}) const {
    return Pairs<Key, Value, Producer, Partition, Function>(
        Flow<Producer>(*this),
        {sort_key_.partitioner, sort_key_.partition_count, std::move(order)});
  }

  /// Calls `reducer(key, Values<Value>&, emit)` for each key, with the values in input order.
  /// `Types` and `emit` are as for map().
  template <class... Types, class Reducer>
  auto group(Reducer reducer) const {
    return shuffle<ShuffleKind::group>().template map<Types...>(std::move(reducer));
  }

  /// After partition_by(): calls `reducer(SortedPairs&, emit)` once for each partition, including
  /// the empty ones. `Types` and `emit` are as for map().
  template <class... Types, class Reducer>
  auto each_partition(Reducer reducer) const {
    static_assert(SortKey::is_partitioned, "each_partition() follows partition_by()");
    return shuffle<ShuffleKind::partition>().template map<Types...>(std::move(reducer));
  }

  /// Folds each key's values with `combine(a, b)`. It is also the combiner, so it must be
  /// associative and commutative. std::plus sums floats exactly and rounds once; a custom combiner
  /// can do the same with ExactSum. Other values that contain floats, and sorted values, are folded
  /// in order after the shuffle, which is slower.
  template <class Combine>
  auto reduce(Combine combine) const {
    check_foldable();
    static_assert(!(is_instance<Combine, std::plus> && Text<Value>),
                  "string concatenation depends on the order of the values, which reduce() does "
                  "not preserve: use group()");
    if constexpr (is_instance<Combine, std::plus> && detail::Float<Value>) {
      return shuffle<ShuffleKind::group>(detail::CombineValues<Value, std::plus<>, ExactSum>{})
          .template map<Key, Value>(detail::RoundExactSum<Value>{});
    } else if constexpr (contains_type<Value, float, double>() || SortKey::sorts_values) {
      return group<Key, Value>(detail::FoldValues<Combine>{combine});
    } else {
      return shuffle<ShuffleKind::group>(detail::CombineValues<Value, Combine>{combine})
          .template map<Key, Value>(detail::FoldValues<Combine>{combine});
    }
  }

  /// Like reduce(), but within each split and therefore without a shuffle. The items are
  /// (const Split&, key, total). The keys are in order of first occurrence or, if they exceed a
  /// table of 16 MiB, sorted.
  template <class Combine>
  auto reduce_per_split(Combine combine) const {
    check_foldable();
    return Flow<detail::SplitReduceProducer<Producer, Key, Value, Combine>>(
        this->executor_, {this->producer_, &this->executor_.get_shuffle_context(), combine},
        this->properties_);
  }

  /// All pairs in key order, and equal keys in input order. Unlike group(), it may divide equal
  /// keys among ranks, so it is balanced for any input.
  auto sorted() const {
    return shuffle<ShuffleKind::sort>().template map<Key, Value>(detail::FlattenValues{});
  }

  /// The `count` pairs with the smallest keys, all on rank 0. Few other pairs are shuffled.
  auto first(std::size_t count) const {
    static_assert(!SortKey::is_partitioned, "first() gives one part, so it takes no partitioner");
    return shuffle<ShuffleKind::top_k>({}, count).template map<Key, Value>(
        detail::LimitValues{count});
  }

  /// Flow::keep() and Flow::collect(), with the types of the pairs.
  Kept<Key, Value> keep() const { return Flow<Producer>::template keep<Key, Value>(); }
  auto collect() const { return Flow<Producer>::template collect<Key, Value>(); }

 private:
  static void check_foldable() {
    static_assert(!contains_type<Value, std::string_view>(),
                  "an accumulator outlives the text that a string_view points to: use "
                  "std::string in the value");
  }

  template <ShuffleKind kind, class ValuePolicy = detail::KeepValues<Value>>
  auto shuffle(ValuePolicy value_policy = {}, std::size_t limit = 0) const {
    if constexpr (detail::CheckEncodable<Key>::value && detail::CheckEncodable<Value>::value) {
      detail::FlowProperties properties;
      if constexpr (SortKey::is_partitioned) properties.partition_count = sort_key_.partition_count;
      return Flow<detail::ShuffleProducer<Producer, SortKey, kind, ValuePolicy>>(
          this->executor_,
          {this->executor_, this->producer_, sort_key_, std::move(value_policy),
           this->properties_.key_formatter, limit},
          std::move(properties));
    } else {
      return Flow<detail::InvalidProducer>(this->executor_, {});
    }
  }

  SortKey sort_key_;
};

}  // namespace millrace
