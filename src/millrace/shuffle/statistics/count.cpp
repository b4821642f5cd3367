// The number of rows of a group.
#include "millrace/shuffle/statistic_definition.hpp"

namespace millrace {
namespace {

struct CountState {
  void update() { ++row_count; }
  void merge(const CountState& other) { row_count += other.row_count; }

  std::uint64_t row_count = 0;
};

Number finalize_count(const CountState& state) { return Number(state.row_count); }

}  // namespace

constexpr StatisticDefinition count_definition{
    .name = "count",
    .argument_count = 0,
    .describe_result = describe_fixed_type<DataType::int64>,
    .get_function = [](DataType) -> auto& {
      return get_state_function<CountState, finalize_count>();
    }};

}  // namespace millrace
