// Evaluates a ScanPredicate on the bounds of a range of rows.
#pragma once

#include "millrace/columnar/record_batch.hpp"
#include "millrace/formats/table_options.hpp"

namespace millrace {

/// Returns false only if `predicate` holds for no value from row 0 to row 1 of `bounds`, inclusive.
/// Neither bound may be null or NaN. `bounds` may have any type; the two rows of `text` must be
/// equal.
bool may_match_bounds(const ScanPredicate& predicate, const Column& bounds);

}  // namespace millrace
