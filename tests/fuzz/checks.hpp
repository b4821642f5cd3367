// Invariants of the parsers for arbitrary input. A check throws std::logic_error on a violation.
#pragma once

#include <string_view>

namespace millrace::fuzz {

/// The lines do not depend on the split size or the read size.
void check_lines(std::string_view bytes);

/// A table's rows, or its rejection, do not depend on the splits, and agree with split_fields().
void check_table(std::string_view bytes);

/// The parsers of `FILE#NAME`, `FILE:COL=THEIRS`, URIs, sizes and separators lose nothing.
void check_specs(std::string_view bytes);

/// An expression is rejected with a UsageError, or its value in a row is independent of other rows.
void check_expression(std::string_view bytes);

/// JSON Lines has the rows and values that another parser finds, for any splits and any sample.
void check_json_lines(std::string_view bytes);

inline void check_all(std::string_view bytes) {
  check_lines(bytes);
  check_table(bytes);
  check_specs(bytes);
  check_expression(bytes);
  check_json_lines(bytes);
}

}  // namespace millrace::fuzz
