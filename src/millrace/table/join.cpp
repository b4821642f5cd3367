#include "millrace/table/join.hpp"

#include <ranges>

#include "millrace/table/broadcast_join.hpp"
#include "millrace/table/shuffle_join.hpp"

namespace millrace::table {
namespace {

/// Returns the first values of the key that consists of `columns`.
std::vector<std::string> get_first_keys(const BoundTable& table,
                                        std::span<const std::string> columns) {
  std::vector<std::string> keys = table.sample.get_first_values(table.layout, columns.front());
  for (const std::string& column : columns.subspan(1)) {
    const std::vector<std::string> values = table.sample.get_first_values(table.layout, column);
    for (auto&& [key, value] : std::views::zip(keys, values)) key += ", " + value;
  }
  return keys;
}

}  // namespace

JoinOperator::JoinOperator(Job& job, const BoundPlan& plan)
    : state_(std::make_unique<JoinState>(job, plan)),
      strategy_(plan.tables.back().join_strategy == plan::Join::Strategy::shuffle
                    ? make_shuffle_join(job, *state_)
                    : make_broadcast_join(job, *state_)) {}

JoinOperator::~JoinOperator() = default;

BatchFlow JoinOperator::make_flow(ScanOperator& scan) { return strategy_->make_flow(scan); }

void JoinOperator::report_unmatched_tables(const Job& job) const {
  // A limit ends the scan early, so the counters do not cover the input.
  if (state_->get_plan().limit) return;
  const BoundTable& input = state_->get_plan().tables.front();
  for (const TableJoin& join : state_->get_joins()) {
    if (!join.counters.has_only_misses(job)) continue;
    warn_of_no_match(job, join.table.name, get_first_keys(input, get_input_keys(input, join.table)),
                     get_first_keys(join.table, join.table.keys));
  }
}

}  // namespace millrace::table
