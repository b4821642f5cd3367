#include "millrace/columnar/column_buffer.hpp"

#include <atomic>

namespace millrace {

std::uint64_t allocate_dictionary_id() {
  static std::atomic<std::uint64_t> last_id = 0;
  return ++last_id;
}

Column gather_cells(const Column& column, std::span<const std::uint16_t> rows, Arena& arena) {
  const void* const values = visit_type(column.type(), [&]<class T> -> const void* {
    return gather_values(column.get_values<T>(), rows, arena).data();
  });
  const auto is_valid = [&](std::size_t index) { return !column.is_null(rows[index]); };
  const bool has_nulls = column.get_validity() != nullptr;
  Column gathered(column.type(), values, rows.size(),
                  has_nulls ? build_validity(rows.size(), arena, is_valid) : nullptr);
  if (const DictionaryHint* const hint = column.get_dictionary()) {
    gathered.set_dictionary(std::construct_at(allocate_array<DictionaryHint>(arena, 1).data(),
                                              hint->id, hint->values,
                                              gather_values(hint->indexes, rows, arena)));
  }
  return gathered;
}

Column ScalarBuffer::set_null(DataType type) {
  static constexpr std::uint64_t validity = 0;
  visit_type(type, [&]<class T> { set_value(type, T{}); });
  return {type, bytes_.data(), 1, &validity};
}

}  // namespace millrace
