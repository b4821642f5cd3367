// Converts the key cells of a row to a byte string, so that equal keys have equal bytes.
//
//   text      its canonical text without surrounding whitespace, which is escaped and terminated
//             as by EncodingMode::ordered unless it is the last cell
//   integer   | a tab if it is negative, and otherwise a space | its low 64 bits as a varint |
//
// A key with a null or empty cell is the empty string, which matches nothing.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/table/selected_rows.hpp"

namespace millrace::table {

class JoinKeyEncoder {
 public:
  /// For keys that are looked up in a list of text. If `terminator` is not empty, a key ends at its
  /// first occurrence in the cell.
  explicit JoinKeyEncoder(std::string terminator);

  /// For keys of a join, whose columns are declared as `input_keys` and `table_keys`.
  JoinKeyEncoder(const Schema& input_keys, const Schema& table_keys);

  /// Returns a key for each row of `columns`, in `columns` or in `arena`.
  Texts encode_keys(std::span<const Column> columns, Arena& arena) const;

  /// Whether a key is only the trimmed canonical text of one cell.
  bool only_trims() const {
    return rules_.size() == 1 && !rules_.front().encodes_integers &&
           !rules_.front().ignores_scale && terminator_.empty();
  }

  /// Returns the cells of a result of encode_keys(), for the report.
  std::string format_key(std::string_view key) const;

 private:
  struct CellRule {
    /// Text that is the canonical text of an integer is encoded as that integer.
    bool encodes_integers = false;
    /// `1.50` is equal to `1.5`, because a decimal is compared with another numeric type.
    bool ignores_scale = false;
  };

  Texts encode_cells(const Column& column, CellRule rule, Arena& arena) const;

  std::vector<CellRule> rules_;
  std::string terminator_;
};

/// Returns the part of `cell` before the first `terminator`, or all of it if that is empty.
std::string_view extract_key(std::string_view cell, std::string_view terminator);

}  // namespace millrace::table
