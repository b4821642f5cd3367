#include "millrace/formats/parquet/module/schema_reader.hpp"

#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <parquet/arrow/schema.h>
#include <parquet/schema.h>

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "millrace/formats/parquet/module/source_type.hpp"

namespace millrace {
namespace {

constexpr int max_schema_depth = 64;

/// Returns `type` without extension types and dictionary encoding.
const arrow::DataType& get_value_type(const arrow::DataType& type) {
  if (type.id() == arrow::Type::EXTENSION)
    return get_value_type(*dynamic_cast<const arrow::ExtensionType&>(type).storage_type());
  if (type.id() == arrow::Type::DICTIONARY)
    return get_value_type(*dynamic_cast<const arrow::DictionaryType&>(type).value_type());
  return type;
}

TimeUnit convert_time_unit(parquet::LogicalType::TimeUnit::unit unit) {
  if (unit == parquet::LogicalType::TimeUnit::MILLIS) return TimeUnit::millisecond;
  return unit == parquet::LogicalType::TimeUnit::MICROS ? TimeUnit::microsecond
                                                        : TimeUnit::nanosecond;
}

/// Returns the physical type, and the type of a leaf that has no logical type.
std::pair<ParquetPhysicalType, DataType> convert_physical_type(parquet::Type::type type) {
  switch (type) {
    case parquet::Type::BOOLEAN:
      return {ParquetPhysicalType::boolean, DataType::boolean};
    case parquet::Type::INT32:
      return {ParquetPhysicalType::int32, DataType::int32};
    case parquet::Type::INT64:
      return {ParquetPhysicalType::int64, DataType::int64};
    case parquet::Type::INT96:
      return {ParquetPhysicalType::int96, DataType::timestamp};
    case parquet::Type::FLOAT:
      return {ParquetPhysicalType::float32, DataType::float32};
    case parquet::Type::DOUBLE:
      return {ParquetPhysicalType::float64, DataType::float64};
    default:
      return {ParquetPhysicalType::bytes, DataType::binary};
  }
}

/// libparquet has verified that the logical type applies to the physical type.
void set_leaf_type(const parquet::ColumnDescriptor& descriptor, const arrow::DataType& arrow_type,
                   ParquetNode& node) {
  using Logical = parquet::LogicalType::Type;
  Field& field = node.field;
  std::tie(node.physical_type, field.type) = convert_physical_type(descriptor.physical_type());
  if (node.physical_type == ParquetPhysicalType::int96) field.time_unit = TimeUnit::nanosecond;
  const parquet::LogicalType& logical = *descriptor.logical_type();
  switch (logical.type()) {
    case Logical::NIL:
      field.has_only_nulls = true;
      [[fallthrough]];
    case Logical::STRING:
    case Logical::ENUM:
      field.type = DataType::string;
      break;
    case Logical::JSON:
      field.type = DataType::json;
      break;
    case Logical::UUID:
      field.type = DataType::string;
      node.annotation = ParquetAnnotation::uuid;
      break;
    case Logical::FLOAT16:
      field.type = DataType::float32;
      node.annotation = ParquetAnnotation::float16;
      break;
    case Logical::INT: {
      const auto& integer = dynamic_cast<const parquet::IntLogicalType&>(logical);
      const DataType narrowest = integer.is_signed() ? DataType::int8 : DataType::uint8;
      field.type =
          static_cast<DataType>(std::to_underlying(narrowest) +
                                std::countr_zero(static_cast<unsigned>(integer.bit_width() / 8)));
      break;
    }
    case Logical::DECIMAL: {
      const auto& decimal = dynamic_cast<const parquet::DecimalLogicalType&>(logical);
      field.precision = decimal.precision();
      field.scale = decimal.scale();
      const bool is_wide = field.precision > FixedPoint::max_precision;
      field.type = is_wide ? DataType::string : DataType::decimal;
      if (is_wide) node.annotation = ParquetAnnotation::wide_decimal;
      break;
    }
    case Logical::DATE:
      field.type = DataType::date;
      break;
    case Logical::TIME:
      field.type = DataType::time;
      field.time_unit =
          convert_time_unit(dynamic_cast<const parquet::TimeLogicalType&>(logical).time_unit());
      break;
    case Logical::TIMESTAMP:
      field.type = DataType::timestamp;
      field.time_unit = convert_time_unit(
          dynamic_cast<const parquet::TimestampLogicalType&>(logical).time_unit());
      break;
    default:
      break;
  }
  // Only Arrow's metadata has the name of a zone other than UTC.
  if (field.type == DataType::timestamp && arrow_type.id() == arrow::Type::TIMESTAMP)
    field.details->time_zone = dynamic_cast<const arrow::TimestampType&>(arrow_type).timezone();
}

bool has_int96_leaf(const ParquetNode& node) {
  return node.physical_type == ParquetPhysicalType::int96 ||
         std::ranges::any_of(node.children, has_int96_leaf);
}

ParquetNode convert_node(const parquet::arrow::SchemaField& source,
                         const parquet::SchemaDescriptor& schema, int depth) {
  const std::string& name = source.field->name();
  if (depth > max_schema_depth)
    throw std::runtime_error("its columns are nested more than " +
                             std::to_string(max_schema_depth) + " levels deep");
  ParquetNode node{.field = {.name = name},
                   .definition_level = source.level_info.def_level,
                   .repetition_level = source.level_info.rep_level};
  const arrow::DataType& type = get_value_type(*source.field->type());
  if (source.is_leaf()) {
    node.first_leaf_index = static_cast<std::size_t>(source.column_index);
    set_leaf_type(*schema.Column(source.column_index), type, node);
  } else {
    const bool is_map = type.id() == arrow::Type::MAP;
    node.field.type = DataType::nested;
    node.field.nested_kind = is_map ? NestedKind::map : NestedKind::list;
    if (type.id() == arrow::Type::STRUCT) node.field.nested_kind = NestedKind::structure;
    node.leaf_count = 0;
    // The only child of a map is the struct of its key and value.
    for (const auto& child : is_map ? source.children.at(0).children : source.children) {
      node.children.push_back(convert_node(child, schema, depth + 1));
      node.field.details->children.push_back(node.children.back().field);
      node.leaf_count += node.children.back().leaf_count;
    }
    if (node.children.empty()) throw std::runtime_error("the group '" + name + "' has no fields");
    node.first_leaf_index = node.children.front().first_leaf_index;
  }
  node.field.details->source_type = encode_source_type({source.field, has_int96_leaf(node)});
  return node;
}

}  // namespace

std::vector<ParquetNode> read_parquet_schema(const parquet::FileMetaData& metadata) {
  parquet::ArrowReaderProperties properties;
  properties.set_arrow_extensions_enabled(true);
  parquet::arrow::SchemaManifest manifest;
  PARQUET_THROW_NOT_OK(parquet::arrow::SchemaManifest::Make(
      metadata.schema(), metadata.key_value_metadata(), properties, &manifest));
  std::vector<ParquetNode> columns;
  columns.reserve(manifest.schema_fields.size());
  for (const auto& field : manifest.schema_fields)
    columns.push_back(convert_node(field, *metadata.schema(), 0));
  return columns;
}

}  // namespace millrace
