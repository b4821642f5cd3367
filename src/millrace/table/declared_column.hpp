// Gives a column one type in all batches, for an operator whose encoding depends on it.
#pragma once

#include "millrace/table/selected_rows.hpp"

namespace millrace::table {

/// Returns the selected cells of `column` with the type and, for a decimal, the scale of `field`.
/// A cell that cannot be converted fails the job.
Column get_declared_column(SelectedRows& rows, std::size_t column, const Field& field);

}  // namespace millrace::table
