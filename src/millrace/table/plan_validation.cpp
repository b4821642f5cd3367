#include "millrace/table/plan_validation.hpp"

#include <array>
#include <format>

#include "millrace/util/error.hpp"

namespace millrace::table {
namespace {

template <class... Operators>
bool is_any_of(const plan::Operator& node) {
  return (std::holds_alternative<Operators>(node) || ...);
}

bool is_shuffle_join(const plan::Operator& node) {
  const auto* const join = std::get_if<plan::Join>(&node);
  return join != nullptr && join->strategy == plan::Join::Strategy::shuffle;
}

bool is_full_join(const plan::Operator& node) {
  const auto* const join = std::get_if<plan::Join>(&node);
  return join != nullptr && join->type == plan::Join::Type::full;
}

/// Whether `node` must be the only join of its plan.
bool is_exclusive_join(const plan::Operator& node) {
  return is_shuffle_join(node) || is_full_join(node);
}

std::string_view describe_operator(const plan::Operator& node) {
  static constexpr std::array<std::string_view, std::variant_size_v<plan::Operator>> names{
      "a filter",     "a key filter", "a join", "a projection", "a distinct",
      "an aggregate", "a top-k",      "a sort", "a limit"};
  if (is_full_join(node)) return "a full join";
  return is_shuffle_join(node) ? "a shuffle join" : names.at(node.index());
}

/// Whether `later` may occur anywhere after `earlier`.
bool can_follow(const plan::Operator& later, const plan::Operator& earlier) {
  using namespace plan;
  if (is_any_of<Limit>(earlier)) return false;
  if (is_any_of<Filter, KeyFilter>(earlier) || is_any_of<Limit>(later)) return true;
  if (is_any_of<Join>(earlier) && is_any_of<Join>(later))
    return !is_exclusive_join(earlier) && !is_exclusive_join(later);
  if (is_any_of<Join>(earlier)) return !is_any_of<KeyFilter>(later);
  if (is_any_of<Project>(earlier)) return is_any_of<Sort, Distinct>(later);
  if (is_any_of<Aggregate, TopK>(earlier) && is_any_of<Project>(later)) return true;
  return is_any_of<Aggregate>(earlier) && is_any_of<TopK>(later);
}

void validate_arguments(const LogicalPlan& plan) {
  for (const plan::Operator& node : plan.operators) {
    const auto* const join = std::get_if<plan::Join>(&node);
    if (join != nullptr && (join->table.path.empty() || join->left_key.empty()))
      throw UsageError("a join requires the path of a table and a key column");
  }
  const auto* const project = find_operator<plan::Project>(plan);
  if (project != nullptr && project->columns.empty())
    throw UsageError("a projection requires at least one column");
  const auto* const sort = find_operator<plan::Sort>(plan);
  if (sort != nullptr && !sort->partition_columns.empty() &&
      (!sort->top_count || sort->keys.empty()))
    throw UsageError("a sort with partition_columns requires a top_count and at least one key");
  const auto* const aggregate = find_operator<plan::Aggregate>(plan);
  if (aggregate != nullptr && aggregate->calls.empty())
    throw UsageError("an aggregate requires at least one statistic");
  const auto* const top = find_operator<plan::TopK>(plan);
  if (top == nullptr) return;
  if (aggregate == nullptr) throw UsageError("a top-k must follow an aggregate");
  if (top->call_index >= aggregate->calls.size()) {
    throw UsageError(std::format("a top-k has the call_index {}, but the aggregate has {} call(s)",
                                 top->call_index, aggregate->calls.size()));
  }
}

}  // namespace

void validate_plan(const LogicalPlan& plan) {
  const std::vector<plan::Operator>& operators = plan.operators;
  for (std::size_t later = 0; later < operators.size(); ++later) {
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      if (can_follow(operators[later], operators[earlier])) continue;
      throw UsageError(std::format(
          "unsupported plan: {} (operator {}) cannot follow {} (operator {}); reorder them, or "
          "write the intermediate table and read it in another job",
          describe_operator(operators[later]), later + 1, describe_operator(operators[earlier]),
          earlier + 1));
    }
  }
  validate_arguments(plan);
}

}  // namespace millrace::table
