// The interface of a statistic that has a per-group state of bounded size.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <typeindex>

#include "millrace/columnar/record_batch.hpp"
#include "millrace/util/hash_index.hpp"
#include "millrace/util/serialization.hpp"

namespace millrace {

/// The states of one function in a hash table. That of group `i` is at `base + i * stride`.
struct StateArray {
  char* base = nullptr;
  std::size_t stride = 0;
};

/// An Int128 with the alignment of a hash table entry.
struct PackedInt128 {
  Int128 get_value() const { return std::bit_cast<Int128>(limbs); }
  void set_value(Int128 value) { limbs = std::bit_cast<decltype(limbs)>(value); }

  std::array<std::uint64_t, 2> limbs{};
};

/// Calls `visit(std::span<const T>)` with the values of `column`. If `Value` is Number, `column`
/// has the type `int64`, `float32`, `float64` or `number`; otherwise `T` is `Value`.
template <class Value = Number>
void visit_argument(const Column& column, auto visit) {
  if constexpr (std::is_same_v<Value, Number>) {
    if (column.type() == DataType::int64) return visit(column.get_values<std::int64_t>());
    if (column.type() == DataType::float64) return visit(column.get_values<double>());
    if (column.type() == DataType::float32) return visit(column.get_values<float>());
  }
  visit(column.get_values<Value>());
}

/// Calls `visit(row)` for each row in which `column`, whose values are `values`, is not null.
template <class T>
void for_each_valid_row(const Column& column, std::span<const T> values, auto visit) {
  if constexpr (std::is_same_v<T, Number>) {
    for (std::size_t row = 0; row < values.size(); ++row)
      if (!values[row].is_null()) visit(row);
  } else if (column.get_validity() == nullptr) {
    for (std::size_t row = 0; row < values.size(); ++row) visit(row);
  } else {
    for (std::size_t row = 0; row < values.size(); ++row)
      if (!column.is_null(row)) visit(row);
  }
}

/// A stateless set of operations on a per-group state. The result must not depend on the order of
/// updates and merges.
class AggregateFunction {
 public:
  /// Functions of the same arguments that have the same state type share the state.
  virtual std::type_index get_state_type() const = 0;
  virtual std::size_t get_state_size() const = 0;
  virtual void initialize_states(StateArray states, std::size_t count) const = 0;
  virtual void destroy_states(StateArray states, std::size_t count) const = 0;

  /// Adds row `i` of the arguments to the state of `groups[i]`. Arguments that the function does
  /// not have are ignored. Returns the growth of heap usage in bytes.
  virtual std::size_t update_states(StateArray states, std::span<const std::uint32_t> groups,
                                    const Column& first, const Column& second) const = 0;

  virtual void serialize_state(const char* state, Buffer& output) const = 0;
  /// Replaces `state` with the next serialized state of `input`.
  virtual void deserialize_state(Decoder& input, char* state) const = 0;
  /// Adds the next serialized state of `input` to `state`.
  virtual void merge_state(Decoder& input, char* state) const = 0;
  /// Stores the result in row `row` of the array `cells`, and its string data in `arena`. Returns
  /// false if the result is null and is not a Number, which represents null by itself.
  virtual bool finalize_state(const char* state, char* cells, std::size_t row,
                              Arena& arena) const = 0;

 protected:
  ~AggregateFunction() = default;
};

/// Implements AggregateFunction with a serializable struct `State` and `finalize(const State&)`,
/// which returns a Number or a std::optional of another cell type. `State` has these members:
///
///   void update()                adds a row; or
///   void update(auto value)      adds a value that is not null, see visit_argument(); or
///   void update(auto x, auto y)  adds two values that are both not null
///   void merge(const State&)
///   size_t get_heap_bytes()      required if the state allocates
///   void prefetch_heap()         optional; called for a batch before its updates
template <class State, auto finalize, class Value = Number>
class StateAggregateFunction final : public AggregateFunction {
  static_assert(alignof(State) <= alignof(PackedKey));

 public:
  std::type_index get_state_type() const override { return typeid(State); }
  std::size_t get_state_size() const override { return sizeof(State); }

  void initialize_states(StateArray states, std::size_t count) const override {
    for (std::size_t i = 0; i < count; ++i) std::construct_at(get_state(states, i));
  }

  void destroy_states(StateArray states, std::size_t count) const override {
    for (std::size_t i = 0; i < count; ++i) std::destroy_at(get_state(states, i));
  }

  std::size_t update_states(StateArray states, std::span<const std::uint32_t> groups,
                            const Column& first, const Column& second) const override {
    if constexpr (requires(State state) { state.prefetch_heap(); }) {
      for (const std::uint32_t group : groups) get_state(states, group)->prefetch_heap();
    }
    std::size_t heap_growth = 0;
    if constexpr (requires(State state) { state.update(); }) {
      heap_growth = update_rows(states, groups);
    } else if constexpr (requires(State state) { state.update(Value()); }) {
      visit_argument<Value>(
          first, [&](auto values) { heap_growth = update_rows(states, groups, first, values); });
    } else {
      visit_argument(first, [&](auto first_values) {
        visit_argument(second, [&](auto second_values) {
          heap_growth = update_rows(states, groups, first, first_values, second, second_values);
        });
      });
    }
    return heap_growth;
  }

  void serialize_state(const char* state, Buffer& output) const override {
    encode<EncodingMode::unordered>(output, *std::bit_cast<const State*>(state));
  }

  void deserialize_state(Decoder& input, char* state) const override {
    input.read_into<EncodingMode::unordered>(*std::bit_cast<State*>(state));
  }

  void merge_state(Decoder& input, char* state) const override {
    std::bit_cast<State*>(state)->merge(input.read<EncodingMode::unordered, State>());
  }

  bool finalize_state(const char* state, char* cells, std::size_t row,
                      Arena& arena) const override {
    const auto result = finalize(*std::bit_cast<const State*>(state));
    if constexpr (std::is_same_v<decltype(result), const Number>) {
      store(cells + row * sizeof result, result);
      return true;
    } else {
      auto cell = result.value_or(Value());
      if constexpr (std::is_same_v<Value, std::string_view>) cell = arena.copy(cell);
      store(cells + row * sizeof cell, cell);
      return result.has_value();
    }
  }

 private:
  static State* get_state(StateArray states, std::size_t group) {
    return std::bit_cast<State*>(states.base + group * states.stride);
  }

  /// Returns the growth of heap usage, modulo 2^64.
  static std::size_t update_state(State& state, const auto&... values) {
    if constexpr (std::is_trivially_destructible_v<State>) {
      state.update(values...);
      return 0;
    } else {
      const std::size_t previous_bytes = state.get_heap_bytes();
      state.update(values...);
      return state.get_heap_bytes() - previous_bytes;
    }
  }

  static std::size_t update_rows(StateArray states, std::span<const std::uint32_t> groups) {
    std::size_t heap_growth = 0;
    for (const std::uint32_t group : groups) heap_growth += update_state(*get_state(states, group));
    return heap_growth;
  }

  template <class T>
  static std::size_t update_rows(StateArray states, std::span<const std::uint32_t> groups,
                                 const Column& column, std::span<const T> values) {
    std::size_t heap_growth = 0;
    for_each_valid_row(column, values, [&](std::size_t row) {
      heap_growth += update_state(*get_state(states, groups[row]), values[row]);
    });
    return heap_growth;
  }

  template <class T, class U>
  static std::size_t update_rows(StateArray states, std::span<const std::uint32_t> groups,
                                 const Column& first, std::span<const T> first_values,
                                 const Column& second, std::span<const U> second_values) {
    std::size_t heap_growth = 0;
    for_each_valid_row(first, first_values, [&](std::size_t row) {
      if (second.is_null(row) || Number(second_values[row]).is_null()) return;
      heap_growth +=
          update_state(*get_state(states, groups[row]), first_values[row], second_values[row]);
    });
    return heap_growth;
  }
};

template <class State, auto finalize, class Value = Number>
const AggregateFunction& get_state_function() {
  static constexpr StateAggregateFunction<State, finalize, Value> function;
  return function;
}

}  // namespace millrace
