// Converts raw lines between the layouts of two files that have the same columns.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "millrace/formats/table_layout.hpp"
#include "millrace/util/memory.hpp"

namespace millrace {

/// Reorders the fields of a line by column name, and replaces the separator and the quoting.
class LineConverter {
 public:
  static bool is_needed(const TableLayout& source, const TableLayout& target);

  /// Throws unless both layouts have the same set of columns.
  LineConverter(const TableLayout& source, const TableLayout& target);

  /// The result is in `scratch`. Returns nullopt if the target dialect cannot represent a field.
  std::optional<std::string_view> convert_line(std::string_view row, Arena& scratch);

 private:
  Dialect source_dialect_;
  Dialect target_dialect_;
  std::string separator_;
  /// The source index of each target column.
  std::vector<std::size_t> source_indexes_;
  std::vector<std::string_view> fields_;
  Buffer row_;
};

}  // namespace millrace
