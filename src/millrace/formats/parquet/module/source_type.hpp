// The content of FieldDetails::source_type for a Parquet column: a serialized Arrow field.
#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>
#include <string_view>

namespace millrace {

struct SourceType {
  /// Its name is empty, so that equal types have equal encodings.
  std::shared_ptr<arrow::Field> field;
  /// Whether the timestamps were stored as INT96, whose values no other type can all hold.
  bool is_int96 = false;
};

std::string encode_source_type(const SourceType& type);
SourceType decode_source_type(std::string_view encoded);

}  // namespace millrace
