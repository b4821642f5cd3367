#include "millrace/columnar/json_cells.hpp"

#include <simdjson.h>

#include "millrace/columnar/cast.hpp"
#include "millrace/columnar/column_buffer.hpp"

namespace millrace {

Column decode_json_strings(const Column& column, Arena& arena) {
  const std::span cells = allocate_array<std::string_view>(arena, column.size());
  std::ranges::copy(column.get_values<std::string_view>(), cells.begin());
  simdjson::dom::parser parser;
  for (std::string_view& cell : cells) {
    if (!cell.starts_with('"')) continue;
    // A string that the parser rejects, for a lone surrogate, keeps its escapes.
    std::string_view content;
    const bool is_unescaped =
        cell.contains('\\') &&
        parser.parse(cell.data(), cell.size()).get(content) == simdjson::SUCCESS;
    cell = is_unescaped ? arena.copy(content) : cell.substr(1, cell.size() - 2);
  }
  return {DataType::text, cells.data(), cells.size(), column.get_validity()};
}

std::span<const std::string_view> cast_to_unquoted_text(const Column& column, Arena& arena) {
  return cast_to_text(column.type() == DataType::json ? decode_json_strings(column, arena) : column,
                      arena);
}

}  // namespace millrace
