#include "millrace/formats/parquet/module/output_schema.hpp"

#include <arrow/buffer.h>
#include <arrow/extension/json.h>
#include <arrow/ipc/writer.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/base64.h>
#include <parquet/arrow/schema.h>
#include <parquet/exception.h>
#include <parquet/properties.h>

#include "millrace/formats/parquet/module/source_type.hpp"

namespace millrace::parquet_writer {
namespace {

std::shared_ptr<arrow::Field> to_arrow_field(const Field& field);

std::shared_ptr<arrow::DataType> to_arrow_container(const Field& field) {
  arrow::FieldVector children;
  // A child that one input file requires may be absent from another.
  for (const Field& child : field.details->children)
    children.push_back(to_arrow_field(child)->WithNullable(true));
  if (field.nested_kind == NestedKind::structure) return arrow::struct_(children);
  if (field.nested_kind == NestedKind::list)
    return arrow::list(children.at(0)->WithName("element"));
  return arrow::map(children.at(0)->type(), children.at(1)->WithName("value"));
}

std::shared_ptr<arrow::DataType> to_arrow_type(const Field& field) {
  // The enumerators of both have the same order.
  const auto unit = static_cast<arrow::TimeUnit::type>(field.time_unit);
  switch (field.type) {
    case DataType::decimal:
      return arrow::decimal128(field.precision, field.scale);
    case DataType::date:
      return arrow::date32();
    case DataType::time:
      return unit <= arrow::TimeUnit::MILLI ? arrow::time32(unit) : arrow::time64(unit);
    case DataType::timestamp:
      return arrow::timestamp(unit, field.details->time_zone);
    case DataType::binary:
      return arrow::binary();
    case DataType::nested:
      return to_arrow_container(field);
    case DataType::json:
      return arrow::extension::json();
    default:
      return visit_type(field.type, []<class T>() -> std::shared_ptr<arrow::DataType> {
        if constexpr (std::is_arithmetic_v<T>) {
          return arrow::CTypeTraits<T>::type_singleton();
        } else {
          return arrow::utf8();
        }
      });
  }
}

std::shared_ptr<arrow::Field> to_arrow_field(const Field& field) {
  if (!field.details->source_type.empty())
    return decode_source_type(field.details->source_type).field->WithName(field.name);
  if (field.details->attributes.empty()) return arrow::field(field.name, to_arrow_type(field));
  const auto metadata = std::make_shared<arrow::KeyValueMetadata>();
  for (const auto& [name, value] : field.details->attributes) metadata->Append(name, value);
  return arrow::field(field.name, to_arrow_type(field), true, metadata);
}

std::shared_ptr<arrow::Field> to_arrow_field(const OutputColumn& column) {
  const auto field = to_arrow_field(column.field);
  return field->WithNullable(field->nullable() || column.has_nulls);
}

parquet::schema::NodePtr to_parquet_node(const OutputColumn& column) {
  static const auto properties =
      parquet::WriterProperties::Builder().enable_store_decimal_as_integer()->build();
  parquet::ArrowWriterProperties::Builder arrow_properties;
  const std::string& source_type = column.field.details->source_type;
  if (!source_type.empty() && decode_source_type(source_type).is_int96)
    arrow_properties.enable_deprecated_int96_timestamps();
  parquet::schema::NodePtr node;
  PARQUET_THROW_NOT_OK(parquet::arrow::FieldToNode(to_arrow_field(column), *properties,
                                                   *arrow_properties.build(), &node));
  return node;
}

TimeUnit to_time_unit(parquet::LogicalType::TimeUnit::unit unit) {
  if (unit == parquet::LogicalType::TimeUnit::MILLIS) return TimeUnit::millisecond;
  return unit == parquet::LogicalType::TimeUnit::MICROS ? TimeUnit::microsecond
                                                        : TimeUnit::nanosecond;
}

ColumnLayout describe_leaf(const parquet::schema::PrimitiveNode& node) {
  const parquet::LogicalType& type = *node.logical_type();
  const auto order = parquet::GetSortOrder(node.logical_type(), node.physical_type());
  ColumnLayout layout{.is_optional = node.is_optional(),
                      .physical_type = static_cast<PhysicalType>(node.physical_type()),
                      .is_ordered = order != parquet::SortOrder::UNKNOWN && !type.is_float16(),
                      .value_size = static_cast<std::size_t>(std::max(node.type_length(), 0))};
  if (type.is_string() || type.is_JSON()) layout.annotation = Annotation::utf8;
  if (type.is_UUID()) layout.annotation = Annotation::uuid;
  if (type.is_float16()) layout.annotation = Annotation::float16;
  if (type.is_int() && order == parquet::SortOrder::UNSIGNED)
    layout.annotation = Annotation::unsigned_integer;
  if (type.is_decimal()) {
    layout.annotation = Annotation::decimal;
    layout.scale = node.decimal_metadata().scale;
  }
  if (const auto* const time = dynamic_cast<const parquet::TimeLogicalType*>(&type))
    layout.time_unit = to_time_unit(time->time_unit());
  if (const auto* const timestamp = dynamic_cast<const parquet::TimestampLogicalType*>(&type))
    layout.time_unit = to_time_unit(timestamp->time_unit());
  return layout;
}

ColumnLayout describe_node(const parquet::schema::Node& node) {
  using parquet::schema::GroupNode;
  if (node.is_primitive())
    return describe_leaf(dynamic_cast<const parquet::schema::PrimitiveNode&>(node));
  const auto* group = &dynamic_cast<const GroupNode&>(node);
  // The children of a list or a map are in a repeated group.
  if (node.logical_type()->is_list() || node.logical_type()->is_map())
    group = &dynamic_cast<const GroupNode&>(*group->field(0));
  ColumnLayout layout{.is_optional = node.is_optional()};
  for (int index = 0; index < group->field_count(); ++index)
    layout.children.push_back(describe_node(*group->field(index)));
  return layout;
}

}  // namespace

ColumnLayout get_layout(const OutputColumn& column) {
  return describe_node(*to_parquet_node(column));
}

FileSchema::FileSchema(std::span<const OutputColumn> columns) {
  parquet::schema::NodeVector nodes;
  arrow::FieldVector fields;
  for (const OutputColumn& column : columns) {
    nodes.push_back(to_parquet_node(column));
    fields.push_back(to_arrow_field(column));
  }
  descriptor.Init(parquet::schema::GroupNode::Make("schema", parquet::Repetition::REQUIRED, nodes));
  PARQUET_ASSIGN_OR_THROW(
      const auto bytes,
      arrow::ipc::SerializeSchema(arrow::Schema(fields), arrow::system_memory_pool()));
  metadata = arrow::key_value_metadata({"ARROW:schema"},
                                       {arrow::util::base64_encode(std::string_view(*bytes))});
}

}  // namespace millrace::parquet_writer
