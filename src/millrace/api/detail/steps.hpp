// The operators of a stage. Each step refers to the next by its concrete type, so that a stage
// compiles to one loop.
//
// A step receives begin(segment), one call per item, and end(). A segment is a Split or, after a
// shuffle, a SegmentId; segment numbers define the order of the stream. emitter() returns the
// object that a user's function calls to reach the step. is_at_safepoint(), called between two
// items, returns whether a later attempt could resume there, that is, whether no step has state.
//
// A producer feeds a stream to a step: producer(next). Producers are named types because the name
// of a lambda repeats its enclosing template arguments, which makes compiler errors grow
// exponentially with the length of a flow.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "millrace/api/records.hpp"
#include "millrace/formats/row_writer.hpp"
#include "millrace/io/input_file.hpp"
#include "millrace/runtime/stage_executor.hpp"
#include "millrace/shuffle/combiner.hpp"
#include "millrace/shuffle/grouping_store.hpp"

namespace millrace::detail {

inline SegmentId get_segment_id(const Split& split) { return {split.number}; }
inline SegmentId get_segment_id(SegmentId segment) { return segment; }

/// The `emit` of map<Types...>(), which converts its arguments to `Types`.
template <class Target, class... Types>
class TypedEmit {
 public:
  explicit TypedEmit(Target& target) : target_(target) {}
  void operator()(const Types&... items) const { target_(items...); }

  template <class... Items>
    requires(!std::is_invocable_v<void(const Types&...), Items...>)
  void operator()(Items&&... /*items*/) const {
    static_assert(sizeof...(Items) == sizeof...(Types),
                  "emit() takes one argument for each type of map<Key, Value>()");
    static_assert(sizeof...(Items) != sizeof...(Types),
                  "the arguments of emit(key, value) do not convert to the types of map<Key, "
                  "Value>(): pass the key first and the value second, or change those types");
  }

 private:
  Target& target_;
};

/// The `emit` of a custom source, which polls the communicator periodically.
template <class Next>
class SourceEmit {
 public:
  SourceEmit(StageExecutor executor, Next& next) : executor_(executor), next_(next) {}

  void operator()(const auto&... items) {
    next_(items...);
    if (++item_count_ % 4096 == 0) [[unlikely]]
      executor_.poll();
  }

 private:
  StageExecutor executor_;
  Next& next_;
  unsigned item_count_ = 0;
};

/// Calls a user's mapper or reducer for each item.
template <class Function, class Next, class... Types>
class MapStep {
  using Target = std::remove_reference_t<decltype(std::declval<Next&>().emitter())>;
  using Emit = std::conditional_t<sizeof...(Types) == 0, Target&, TypedEmit<Target, Types...>>;

  // A hook with the wrong signature is detected too, so that it is a compile error, not ignored.
  static constexpr bool has_setup = requires { &Function::setup; } ||
                                    requires(Function f, const Split& split) { f.setup(split); };
  static constexpr bool has_cleanup =
      requires { &Function::cleanup; } || requires(Function f, Emit& emit) { f.cleanup(emit); };

 public:
  MapStep(const Function& function, Next& next)
      : function_(function), next_(next), emit_(next.emitter()) {}

  MapStep& emitter() { return *this; }
  bool is_at_safepoint() const { return !mutable_copy_ && next_.is_at_safepoint(); }

  template <class Segment>
  void begin(const Segment& segment) {
    static_assert(std::is_same_v<Segment, Split> || !(has_setup || has_cleanup),
                  "setup() and cleanup() run once per input split, so only a function before the "
                  "first shuffle can have them");
    next_.begin(segment);
    mutable_copy_.reset();
    if constexpr (has_setup && std::is_same_v<Segment, Split>) get_mutable_copy().setup(segment);
  }

  template <class... Items>
  void operator()(Items&&... items) {
    // NOLINTNEXTLINE(bugprone-branch-clone): with hooks, the const call must not be instantiated.
    if constexpr (has_setup || has_cleanup) {
      get_mutable_copy()(items..., emit_);
    } else if constexpr (std::is_invocable_v<const Function&, Items&..., Emit&>) {
      function_(items..., emit_);
    } else if constexpr (std::is_invocable_v<Function&, Items&..., Emit&>) {
      get_mutable_copy()(items..., emit_);
    } else if constexpr ((is_instance<std::remove_cvref_t<Items>, Values> || ...)) {
      static_assert(false,
                    "a reducer's values are a stream, not a vector: declare it as (const Key& key, "
                    "millrace::Values<Value>& values, auto& emit), or use auto& values");
    } else {
      static_assert(false,
                    "the function's parameters must be the fields of an item and then auto& emit, "
                    "as in (const millrace::Line& line, auto& emit)");
    }
  }

  void end() {
    if constexpr (has_cleanup) get_mutable_copy().cleanup(emit_);
    next_.end();
  }

 private:
  /// A stateful function is copied for each segment.
  Function& get_mutable_copy() {
    return mutable_copy_ ? *mutable_copy_ : mutable_copy_.emplace(function_);
  }

  const Function& function_;
  std::optional<Function> mutable_copy_;
  Next& next_;
  Emit emit_;
};

template <class Upstream, class Function, class... Types>
struct MapProducer {
  template <class Next>
  void operator()(Next& next) const {
    MapStep<Function, Next, Types...> step(function, next);
    upstream(step);
  }

  Upstream upstream;
  Function function;
};

/// Replaces a producer that failed a static_assert, so that the following steps add no errors.
struct InvalidProducer {
  void operator()(auto& /*next*/) const {}
};

/// Ends a stage by writing each item as a row.
class WriteStep {
 public:
  WriteStep(SegmentSink& sink, RowWriter& writer) : sink_(sink), writer_(writer) {}

  RowWriter& emitter() { return writer_; }
  bool is_at_safepoint() const { return !writer_.is_in_row() && sink_.is_at_safepoint(); }
  void begin(const auto& segment) { sink_.begin_segment(get_segment_id(segment)); }

  void end() {
    writer_.close_row();
    sink_.end_segment();
  }

  template <class... Items>
  void operator()(const Items&... items) {
    writer_(items...);
  }

 private:
  SegmentSink& sink_;
  RowWriter& writer_;
};

/// Runs an action that ends in a WriteStep with these arguments.
using WriteRows = std::function<void(SegmentSink&, RowWriter&)>;

/// Returns a function that writes `header`, which it borrows, as a row unless it is empty.
inline auto make_header_writer(const std::vector<std::string>& header) {
  return [&header](RowWriter& writer) {
    if (!header.empty()) writer(header);
  };
}

/// Collective: opens the output at `path`, or the default output without one, calls `write_header`
/// on rank 0, and calls `write_rows`. With a `partition_count`, segment i becomes part i.
void write_output(Context& context, const std::optional<std::string>& path,
                  std::optional<std::size_t> partition_count,
                  const std::function<void(RowWriter&)>& write_header, const WriteRows& write_rows);

/// Ends a stage by calling `begin_segment(SegmentId)` for each segment and `consume` for each item.
template <class BeginSegment, class Consume>
class SinkStep {
 public:
  SinkStep(BeginSegment begin_segment, Consume consume)
      : begin_segment_(begin_segment), consume_(consume) {}

  Consume& emitter() { return consume_; }
  bool is_at_safepoint() const { return true; }
  void begin(const auto& segment) { begin_segment_(get_segment_id(segment)); }
  void end() {}
  void operator()(auto&&... items) { consume_(items...); }

 private:
  BeginSegment begin_segment_;
  Consume consume_;
};

/// Renumbers segments so that they follow those of `preceding_source_count` other sources.
template <class Next>
class UnionStep {
 public:
  UnionStep(Next& next, std::uint64_t preceding_source_count)
      : next_(next), segment_offset_(preceding_source_count << 48) {}

  auto& emitter() { return next_.emitter(); }
  bool is_at_safepoint() const { return next_.is_at_safepoint(); }
  void end() { next_.end(); }

  void begin(auto segment) {
    segment.number += segment_offset_;
    next_.begin(segment);
  }

  template <class... Items>
  void operator()(Items&&... items) {
    next_(std::forward<Items>(items)...);
  }

 private:
  Next& next_;
  std::uint64_t segment_offset_;
};

template <class First, class Second>
struct UnionProducer {
  void operator()(auto& next) const {
    first(next);
    UnionStep step(next, first_source_count);
    second(step);
  }

  First first;
  Second second;
  std::uint64_t first_source_count;
};

template <class Value, class Combine>
Value fold_values(Values<Value>& values, const Combine& combine) {
  auto value = values.begin();
  Value total = std::move(*value);
  while (++value != values.end()) fold(total, std::move(*value), combine);
  return total;
}

/// The step of reduce_per_split(). It emits (split, key, total) for each key at the end of a split.
///
/// The totals are in a hash table of fixed size. Whenever it is full, they move to a
/// MapOutputBuffer, which sorts and may spill them. The size is independent of the budget, because
/// it determines the output order.
template <class Key, class Value, class Combine, class Next>
class SplitReduceStep {
  static constexpr std::size_t table_bytes = 16_MiB;

 public:
  SplitReduceStep(ShuffleContext& shuffle_context, const Combine& combine, Next& next)
      : shuffle_context_(shuffle_context), combine_(combine), totals_(combine), next_(next) {}
  SplitReduceStep(const SplitReduceStep&) = delete;
  SplitReduceStep& operator=(const SplitReduceStep&) = delete;
  ~SplitReduceStep() { totals_.clear(keys_); }

  SplitReduceStep& emitter() { return *this; }
  bool is_at_safepoint() const { return false; }

  template <class Segment>
  void begin(const Segment& segment) {
    static_assert(std::is_same_v<Segment, Split>, "reduce_per_split() cannot follow a shuffle");
    if constexpr (std::is_same_v<Segment, Split>) split_ = segment;
    next_.begin(segment);
  }

  void operator()(const Key& key, const Value& value) {
    totals_.queue(keys_.queued(), value);
    if (keys_.queue(encode_complete_key(encoded_, key)) || totals_.is_queue_full()) [[unlikely]]
      apply_queue();
  }

  void end() {
    apply_queue();
    if (overflow_) {
      emit_overflow();
    } else {
      drain_totals([this](std::string_view key, const Value& total) { emit_total(key, total); });
    }
    next_.end();
  }

 private:
  [[gnu::noinline]] void apply_queue() {
    totals_.apply(keys_, keys_.resolve());
    if (keys_.bytes() + totals_.bytes() > table_bytes) spill_totals();
  }

  template <class Visit>
  void drain_totals(Visit visit) {
    for (std::uint32_t index = 1; index <= keys_.size(); ++index)
      visit(keys_.key(index), totals_.total(keys_, index));
    totals_.clear(keys_);
    keys_.clear();
  }

  void spill_totals() {
    if (!overflow_)
      overflow_.emplace(GroupingStore(), shuffle_context_, get_side_table_quota(shuffle_context_));
    drain_totals([this](std::string_view key, const Value& total) { overflow_->add(key, total); });
  }

  [[gnu::noinline]] void emit_overflow() {
    spill_totals();
    std::vector<Run> runs = std::move(*overflow_).finish();
    overflow_.reset();
    for (GroupReader groups(shuffle_context_, std::move(runs)); groups.next_group();) {
      Values<Value> values(groups, scratch_);
      const Value total = fold_values(values, combine_);
      emit_total(groups.key(), total);
    }
  }

  void emit_total(std::string_view key, const Value& total) {
    scratch_.clear();
    next_(std::as_const(split_), Decoder(key, scratch_).read<EncodingMode::ordered_last, Key>(),
          total);
  }

  ShuffleContext& shuffle_context_;
  const Combine& combine_;
  Combiner<Value, Combine> totals_;
  KeyTable keys_{Combiner<Value, Combine>::entry_size, table_bytes};
  std::optional<MapOutputBuffer<GroupingStore>> overflow_;
  Next& next_;
  Split split_;
  Buffer encoded_;
  Arena scratch_;
};

template <class Upstream, class Key, class Value, class Combine>
struct SplitReduceProducer {
  template <class Next>
  void operator()(Next& next) const {
    SplitReduceStep<Key, Value, Combine, Next> step(*shuffle_context, combine, next);
    upstream(step);
  }

  Upstream upstream;
  ShuffleContext* shuffle_context;
  Combine combine;
};

}  // namespace millrace::detail
