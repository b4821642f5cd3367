// Encodes the sort keys of table rows.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "millrace/columnar/sort_key_encoder.hpp"
#include "millrace/table/selected_rows.hpp"

namespace millrace::table {

/// Converts some fields of each row to a byte string whose memcmp order is the order of the rows.
class RowKeyEncoder {
 public:
  /// `schema`, which is borrowed, describes the fields that `keys` refer to.
  RowKeyEncoder(const Schema& schema, const std::vector<BoundSortKey>& keys);

  /// Returns a key for each selected row. The result is valid until the next call.
  Texts encode_keys(SelectedRows& rows);

  /// Invalidates the keys, and frees their buffer if it is large.
  void clear() { encoder_.clear(); }

  /// Returns the cells of `key`, for the report.
  std::string format_key(std::string_view key) const;

 private:
  enum class Encoding : std::uint8_t { text, untrimmed_text, decimal, integer, number, cell };

  struct KeyColumn {
    std::size_t field;
    Encoding encoding;
    bool is_descending;
    /// The selected cells of the current batch, in the member that `encoding` reads.
    Texts texts{};
    Numbers numbers{};
    Column cells{};
    DecimalSeparator decimal_separator = DecimalSeparator::point;
  };

  /// It depends on the declared `type`, because it must be the same for all files.
  static Encoding choose_encoding(DataType type, plan::SortKey::Collation collation);

  void load_cells(SelectedRows& rows, KeyColumn& column) const;
  void append_cell(SelectedRows& rows, const KeyColumn& column, std::size_t index);

  const Schema& schema_;
  std::vector<KeyColumn> columns_;
  SortKeyEncoder encoder_;
};

}  // namespace millrace::table
