#include "millrace/formats/parquet/module/source_type.hpp"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/memory_pool.h>
#include <arrow/type.h>
#include <parquet/exception.h>

namespace millrace {

// The encoding is one byte for `is_int96`, and an IPC message with a schema of one field.

std::string encode_source_type(const SourceType& type) {
  const arrow::Schema schema({type.field->WithName("")});
  PARQUET_ASSIGN_OR_THROW(const auto message,
                          arrow::ipc::SerializeSchema(schema, arrow::system_memory_pool()));
  return (type.is_int96 ? '1' : '0') + message->ToString();
}

SourceType decode_source_type(std::string_view encoded) {
  arrow::io::BufferReader message(arrow::Buffer::FromString(std::string(encoded.substr(1))));
  arrow::ipc::DictionaryMemo dictionaries;
  PARQUET_ASSIGN_OR_THROW(const auto schema, arrow::ipc::ReadSchema(&message, &dictionaries));
  return {.field = schema->field(0), .is_int96 = encoded.front() == '1'};
}

}  // namespace millrace
