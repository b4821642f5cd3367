// Resolves the column references of an Aggregate and its TopK.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "millrace/columnar/schema.hpp"
#include "millrace/table/bins.hpp"
#include "millrace/table/logical_plan.hpp"

namespace millrace::table {

class FieldBinder;
struct BoundPlan;

struct BoundGroupKey {
  bool has_substring() const { return first_character != 0 || end_character != SIZE_MAX; }

  std::size_t field = 0;
  /// The zero-based, half-open range of UTF-8 characters that forms the key.
  std::size_t first_character = 0;
  std::size_t end_character = SIZE_MAX;
  std::optional<Bins> bins{};
  bool is_top_k_partition = false;
};

struct BoundAggregate {
  std::vector<BoundGroupKey> keys;
  /// A measure's columns are fields.
  std::vector<Measure> measures;
  std::optional<plan::TopK> top_k;
};

/// `top_k` may be null.
BoundAggregate bind_aggregate(const plan::Aggregate& aggregate, const plan::TopK* top_k,
                              FieldBinder& fields);

/// Returns the keys and results of `plan.aggregate`. The layouts of `plan` must be final.
Schema describe_aggregate_output(const plan::Aggregate& definition, const BoundPlan& plan);

}  // namespace millrace::table
