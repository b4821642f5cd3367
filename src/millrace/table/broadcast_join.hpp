// Joins the scanned table with any number of tables that each node holds in memory.
#pragma once

#include <memory>

#include "millrace/table/join_state.hpp"

namespace millrace::table {

/// Collective: builds the hash tables. The rows stay in input order, and the unmatched rows of the
/// table of a full join follow them in that table's order. Borrows both arguments.
std::unique_ptr<JoinStrategy> make_broadcast_join(Job& job, JoinState& state);

}  // namespace millrace::table
