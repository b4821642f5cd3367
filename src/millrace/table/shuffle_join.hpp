// Joins the scanned table with one table of any size by shuffling both on the key.
#pragma once

#include <memory>

#include "millrace/table/join_state.hpp"

namespace millrace::table {

/// The rows are in key order. Borrows both arguments.
std::unique_ptr<JoinStrategy> make_shuffle_join(Job& job, JoinState& state);

}  // namespace millrace::table
