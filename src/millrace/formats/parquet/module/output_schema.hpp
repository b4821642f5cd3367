// Maps the columns of an output to an Arrow schema and a Parquet schema.
#pragma once

#include <arrow/util/key_value_metadata.h>
#include <parquet/schema.h>

#include <memory>
#include <span>

#include "millrace/formats/parquet/writer_entries.hpp"

namespace millrace::parquet_writer {

ColumnLayout get_layout(const OutputColumn& column);

struct FileSchema {
  explicit FileSchema(std::span<const OutputColumn> columns);

  parquet::SchemaDescriptor descriptor;
  /// Has the Arrow schema, from which Arrow restores the types that Parquet lacks.
  std::shared_ptr<const arrow::KeyValueMetadata> metadata;
};

}  // namespace millrace::parquet_writer
