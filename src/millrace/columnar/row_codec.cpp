#include "millrace/columnar/row_codec.hpp"

namespace millrace {

void detail::encode_typed_cell(const Column& column, std::size_t row, Buffer& output) {
  if (column.is_null(row))
    return output.commit_append(cell_codec::write_null(output.prepare_append(1), column.type()));
  visit_type(column.type(), [&]<class T> {
    const T& value = column.get_values<T>()[row];
    std::size_t size = cell_codec::max_size<T>;
    if constexpr (std::is_same_v<T, std::string_view>) size += value.size();
    output.commit_append(
        cell_codec::write_value(output.prepare_append(size), column.type(), value));
  });
}

Column detail::decode_typed_cell(const char*& input, ScalarBuffer& buffer) {
  const DataType type = cell_codec::get_type(*input);
  if (cell_codec::is_null(*input)) {
    ++input;
    return buffer.set_null(type);
  }
  return visit_type(
      type, [&]<class T> { return buffer.set_value(type, cell_codec::read_value<T>(input)); });
}

void encode_row(const RecordBatch& batch, std::size_t row, Buffer& output) {
  for (const Column& column : batch.columns) encode_cell(column, row, output);
}

void decode_cells(std::string_view bytes, RecordBatchBuilder& builder) {
  ScalarBuffer buffer;
  const char* const end = bytes.data() + bytes.size();
  for (const char* input = bytes.data(); input != end;)
    builder.append_cell(decode_cell(input, buffer), 0);
}

}  // namespace millrace
