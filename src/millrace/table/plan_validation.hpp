// Checks the structure of a LogicalPlan before any file is opened.
#pragma once

#include <variant>

#include "millrace/table/logical_plan.hpp"

namespace millrace::table {

/// Returns the first operator of type `Operator`, or null if `plan` has none.
template <class Operator>
const Operator* find_operator(const LogicalPlan& plan) {
  for (const plan::Operator& candidate : plan.operators)
    if (const auto* const found = std::get_if<Operator>(&candidate)) return found;
  return nullptr;
}

/// Throws a UsageError that names the operator that the executor cannot run.
void validate_plan(const LogicalPlan& plan);

}  // namespace millrace::table
