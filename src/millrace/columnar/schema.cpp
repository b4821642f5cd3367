#include "millrace/columnar/schema.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <limits>

namespace millrace {
namespace {

/// Returns the number of value bits of an integer `type`, excluding the sign.
int get_value_bit_count(DataType type) {
  return visit_type(type, []<class T> { return std::numeric_limits<T>::digits; });
}

bool is_signed_type(DataType type) { return type >= DataType::int8 && type <= DataType::int64; }

/// `narrow` and `wide` are different integer or float types or `number`, in the order of DataType.
DataType unify_number_types(DataType narrow, DataType wide) {
  if (wide == DataType::number) return wide;
  const int bit_count = std::max(get_value_bit_count(narrow), get_value_bit_count(wide));
  if (is_integer_type(wide) && is_signed_type(narrow) == is_signed_type(wide)) return wide;
  const DataType first = is_integer_type(wide) ? DataType::int8 : DataType::float32;
  const DataType last = is_integer_type(wide) ? DataType::int64 : DataType::float64;
  for (auto index = std::to_underlying(first); index <= std::to_underlying(last); ++index)
    if (get_value_bit_count(DataType{index}) >= bit_count) return DataType{index};
  return DataType::number;
}

/// These widen `unified` to hold `other`, whose type is not after its own, or return false.
bool widen_decimal(Field& unified, const Field& other) {
  int integer_digit_count = other.precision - other.scale;
  int scale = other.scale;
  if (other.type != DataType::decimal) {
    if (!is_integer_type(other.type)) return false;
    integer_digit_count =
        visit_type(other.type, []<class T> { return std::numeric_limits<T>::digits10 + 1; });
    scale = 0;
  }
  integer_digit_count = std::max(integer_digit_count, unified.precision - unified.scale);
  unified.scale = std::max(unified.scale, scale);
  unified.precision = integer_digit_count + unified.scale;
  return unified.precision <= FixedPoint::max_precision;
}

bool widen_temporal(Field& unified, const Field& other) {
  if (other.type == DataType::date && unified.type == DataType::timestamp)
    return unified.details->time_zone.empty();
  if (other.type != unified.type ||
      other.details->time_zone.empty() != unified.details->time_zone.empty())
    return false;
  unified.time_unit = std::max(unified.time_unit, other.time_unit);
  if (unified.details->time_zone != other.details->time_zone) unified.details->time_zone = "UTC";
  return true;
}

bool widen_nested(Field& unified, const Field& other) {
  if (other.type != DataType::nested || other.nested_kind != unified.nested_kind) return false;
  const bool is_struct = unified.nested_kind == NestedKind::structure;
  if (!is_struct && unified.details->children.size() != other.details->children.size())
    return false;
  for (std::size_t index = 0; index < other.details->children.size(); ++index) {
    const Field& child = other.details->children[index];
    const auto match = is_struct
                           ? std::ranges::find(unified.details->children, child.name, &Field::name)
                           : unified.details->children.begin() + static_cast<std::ptrdiff_t>(index);
    if (match == unified.details->children.end()) {
      unified.details->children.push_back(child);
    } else if (auto unified_child = unify_fields(*match, child)) {
      *match = std::move(*unified_child);
    } else {
      return false;
    }
  }
  return true;
}

bool widen_field(Field& unified, const Field& other) {
  using enum DataType;
  if (unified.type == decimal) return widen_decimal(unified, other);
  if (is_temporal_type(unified.type)) return widen_temporal(unified, other);
  if (unified.type == nested) return widen_nested(unified, other);
  if (unified.type == other.type || unified.type == json) return true;
  if (other.type == json || (unified.type == text && other.type == string)) {
    unified.type = other.type;
    return true;
  }
  if (unified.type == text) return !is_variable_size(other.type);
  if (unified.type > number || other.type == boolean) return false;
  unified.type = unify_number_types(other.type, unified.type);
  return true;
}

std::string describe_nested_type(const Field& field) {
  static constexpr std::array kind_names{"list<", "struct<", "map<"};
  std::string text = kind_names.at(std::to_underlying(field.nested_kind));
  for (std::string_view separator; const Field& child : field.details->children) {
    text += std::exchange(separator, ", ");
    if (field.nested_kind == NestedKind::structure) text += child.name + ": ";
    text += describe_type(child);
  }
  return text + '>';
}

}  // namespace

std::string_view get_type_name(DataType type) {
  static constexpr std::array names{"boolean", "int8",   "int16",  "int32",     "int64",   "uint8",
                                    "uint16",  "uint32", "uint64", "float32",   "float64", "number",
                                    "decimal", "date",   "time",   "timestamp", "binary",  "nested",
                                    "json",    "string", "text"};
  return names.at(std::to_underlying(type));
}

std::string describe_type(const Field& field) {
  static constexpr std::array unit_names{"s", "ms", "us", "ns"};
  if (field.has_only_nulls) return "null";
  if (field.type == DataType::nested) return describe_nested_type(field);
  if (field.type == DataType::decimal)
    return std::format("decimal({},{})", field.precision, field.scale);
  if (field.type != DataType::time && field.type != DataType::timestamp)
    return std::string(get_type_name(field.type));
  return std::format("{}[{}{}{}]", get_type_name(field.type),
                     unit_names.at(std::to_underlying(field.time_unit)),
                     field.details->time_zone.empty() ? "" : ", ", field.details->time_zone);
}

std::optional<Field> unify_fields(const Field& left, const Field& right) {
  const bool has_null_side = left.has_only_nulls || right.has_only_nulls;
  const bool is_right_wider = has_null_side ? !right.has_only_nulls : right.type > left.type;
  Field unified = is_right_wider ? right : left;
  unified.name = left.name;
  if (has_null_side) return unified;
  if (!widen_field(unified, is_right_wider ? left : right)) return std::nullopt;
  if (left.details->source_type != right.details->source_type ||
      describe_type(left) != describe_type(right))
    unified.details->source_type.clear();
  return unified;
}

}  // namespace millrace
