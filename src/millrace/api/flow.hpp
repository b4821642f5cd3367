// Flow, a lazily evaluated stream of items, with its transformations and actions.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <utility>

#include "millrace/api/detail/results.hpp"
#include "millrace/api/detail/shuffle.hpp"
#include "millrace/api/detail/steps.hpp"
#include "millrace/runtime/job_config.hpp"
#include "millrace/runtime/stage_executor.hpp"

namespace millrace {

template <class Key, class Value, class Producer, class Partition = Nothing, class Order = Nothing>
class Pairs;

template <class Producer>
class Flow;

namespace detail {

/// The run-time properties of a Flow, which a map() preserves.
struct FlowProperties {
  /// The number of flows that followed_by() concatenated into this one.
  std::uint64_t source_count = 1;
  /// Set after a shuffle with a partitioner.
  std::optional<std::size_t> partition_count{};
  /// Set by show_keys_as(), until the next shuffle.
  KeyFormatter key_formatter{};
};

template <class Producer, class... Types>
struct SelectFlow {
  using Type = Flow<Producer>;
};
template <class Producer, class Key, class Value>
struct SelectFlow<Producer, Key, Value> {
  using Type = Pairs<Key, Value, Producer>;
};

/// A Pairs if there are two `Types`, and otherwise a Flow.
template <class Producer, class... Types>
using FlowOf = SelectFlow<Producer, Types...>::Type;

}  // namespace detail

/// The result of keep(): a Flow or, for two types, a Pairs. It must not outlive its job.
template <class... Types>
using Kept = detail::FlowOf<detail::PersistedSource<Types...>, Types...>;

/// Nothing runs until an action is called: write(), keep(), collect() or for_each(). Each action
/// evaluates the flow again. A Flow stores copies of the functions that are passed to it.
template <class Producer>
class [[nodiscard]] Flow {
 public:
  /// `producer(step)` feeds this rank's part of the stream to a step; see detail/steps.hpp.
  Flow(StageExecutor executor, Producer producer, detail::FlowProperties properties = {})
      : executor_(executor), producer_(std::move(producer)), properties_(std::move(properties)) {}

  /// Calls `function(item..., emit)` for each item; the arguments of `emit(...)` form the new
  /// stream. Two `Types` are the key and the value, and the result is a Pairs. With no `Types` and
  /// directly before write(), `emit` is the RowWriter.
  ///
  /// A function that modifies its own state is copied for each split. It may define
  /// `setup(const Split&)` and `cleanup(emit)`, which run before and after each split.
  template <class... Types, class Function>
  auto map(Function function) const {
    using Mapped = detail::MapProducer<Producer, Function, Types...>;
    Flow<Mapped> flow(executor_, {producer_, std::move(function)}, properties_);
    return detail::FlowOf<Mapped, Types...>(std::move(flow));
  }

  /// The items of this flow and then those of `other`, which must have the same types.
  template <class OtherProducer>
  auto followed_by(const Flow<OtherProducer>& other) const {
    return Flow<detail::UnionProducer<Producer, OtherProducer>>(
        executor_, {producer_, other.producer_, properties_.source_count},
        {.source_count = properties_.source_count + other.properties_.source_count});
  }

  /// For string keys that the job encodes itself: the report shows the hot keys of the next shuffle
  /// as `key_formatter(key)`.
  Flow show_keys_as(const KeyFormatter& key_formatter) const {
    Flow flow = *this;
    flow.properties_.key_formatter = key_formatter;
    return flow;
  }

  /// Groups a flow of batches, each (span of up to 512 string keys, NumberColumns), by key. The
  /// resulting items are (key, span of one Number per measure), in key order.
  auto summarize(std::vector<Measure> measures) const {
    return Flow<detail::AggregateProducer<Producer, detail::SummaryAdapter>>(
        executor_, {executor_, producer_, {std::move(measures)}, {}, properties_.key_formatter});
  }

  /// Collective: runs the flow, whose items have these `Types`, and persists each item on the rank
  /// that produced it, in memory or in a spill file. The result can be read any number of times.
  template <class... Types>
  Kept<Types...> keep() const {
    static_assert(sizeof...(Types) > 0, "name the types of the items: keep<Types...>()");
    (detail::CheckEncodable<Types>(), ...);
    const detail::PersistedBlocks blocks(executor_);
    detail::SinkStep step([&](SegmentId segment) { blocks.begin_segment(segment); },
                          [&](const Types&... fields) { blocks.append_item(fields...); });
    blocks.record([&] { producer_(step); });
    return Kept<Types...>(
        millrace::Flow(executor_, detail::PersistedSource<Types...>(blocks), properties_));
  }

  /// Collective: runs the flow, and returns all items in order on every rank, as a vector of
  /// values, pairs or tuples. The vector is not charged to the budget, so this is for small
  /// results.
  template <class... Types>
  auto collect() const {
    static_assert(sizeof...(Types) > 0, "name the types of the items: collect<Types...>()");
    (detail::CheckEncodable<Types>(), ...);
    const auto run_action = [this](SegmentSink& sink, const detail::AppendItem& append_item) {
      Buffer item;
      run(detail::SinkStep([&](SegmentId segment) { sink.begin_segment(segment); },
                           [&](const Types&... fields) {
                             item.clear();
                             item.push_back(1);  // Precedes each element of an encoded vector.
                             (encode<EncodingMode::unordered>(item, fields), ...);
                             append_item(item.view());
                           }));
    };
    return deserialize<std::vector<typename detail::CollectedItem<Types...>::Type>>(
        detail::collect_items(executor_.get_context(), run_action));
  }

  /// Collective: runs the flow, and calls `visit(item...)` for the items on this rank. A resumed
  /// job re-executes this action completely.
  template <class Visit>
  void for_each(Visit visit) const {
    detail::SinkStep step([](SegmentId) {}, std::ref(visit));
    executor_.run_repeated_action([&] { producer_(step); });
  }

  /// Collective: runs the flow and writes each item as a row of the job's output, after `header` if
  /// that is not empty. The output is committed when the job succeeds. A job can call this once.
  void write(const ColumnNames& header = {}) const {
    write_below(detail::make_header_writer(header));
  }

  /// Like write(), with the header rows that `write_header(RowWriter&)` writes on rank 0.
  template <class WriteHeader>
  void write_below(WriteHeader write_header) const {
    detail::write_output(executor_.get_context(), std::nullopt, properties_.partition_count,
                         std::ref(write_header), make_row_action());
  }

  /// Collective: like write(), but to an additional output at `path`, whose extension selects the
  /// format as that of `-o` does. A job can call this any number of times, with different paths.
  void write_to(const std::string& path, const ColumnNames& header = {}) const {
    detail::write_output(executor_.get_context(), path, properties_.partition_count,
                         detail::make_header_writer(header), make_row_action());
  }

  // The keyed steps belong to Pairs. These declarations only produce a clear compiler error.
  auto filter(auto&&... /*arguments*/) const { return reject_keyed_step(); }
  auto partition_by(auto&&... /*arguments*/) const { return reject_keyed_step(); }
  auto sort_values_by(auto&&... /*arguments*/) const { return reject_keyed_step(); }
  template <class...>
  auto group(auto&&... /*arguments*/) const {
    return reject_keyed_step();
  }
  auto reduce(auto&&... /*arguments*/) const { return reject_keyed_step(); }
  auto reduce_per_split(auto&&... /*arguments*/) const { return reject_keyed_step(); }
  auto sorted(auto&&... /*arguments*/) const { return reject_keyed_step(); }
  auto first(auto&&... /*arguments*/) const { return reject_keyed_step(); }

 protected:
  StageExecutor executor_;
  Producer producer_;
  detail::FlowProperties properties_;

 private:
  template <class>
  friend class Flow;
  friend class ExternalTaskSupport;
  friend class Job;

  auto reject_keyed_step() const {
    static_assert(false,
                  "this step needs keys and values: name their types in the preceding map, as in "
                  "map<std::string_view, int>(function), and call emit(key, value) there");
    return Flow<detail::InvalidProducer>(executor_, {});
  }

  void run(auto last_step) const {
    executor_.run_action([&] { producer_(last_step); });
  }

  /// The result borrows this flow.
  detail::WriteRows make_row_action() const {
    return [this](SegmentSink& sink, RowWriter& writer) { run(detail::WriteStep(sink, writer)); };
  }
};

}  // namespace millrace
