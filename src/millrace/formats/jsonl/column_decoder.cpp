#include "millrace/formats/jsonl/column_decoder.hpp"

#include "millrace/columnar/fixed_point.hpp"
#include "millrace/util/read_number.hpp"

namespace millrace::jsonl {
namespace {

unsigned collect_kinds(const ValueRange& values) {
  unsigned kind_mask = 0;
  for (std::size_t row = 0; row < values.row_count; ++row)
    kind_mask |= to_kind_mask(values[row].kind);
  return kind_mask;
}

bool fits_number(DataType type) { return type >= DataType::int64 && type <= DataType::number; }

/// Returns `decode(value)` for each value that is not null.
template <class Decode>
const void* decode_cells(const ValueRange& values, Arena& arena, Decode decode) {
  using Cell = std::invoke_result_t<Decode, const Value&>;
  const std::span cells = allocate_array<Cell>(arena, values.row_count);
  for (std::size_t row = 0; row < cells.size(); ++row)
    cells[row] = values[row].kind == ValueKind::null ? Cell() : decode(values[row]);
  return cells.data();
}

}  // namespace

ColumnDecoder::ColumnDecoder(const Field& declared)
    : declared_type_(declared.type == DataType::text ? DataType::string : declared.type) {}

std::size_t ColumnDecoder::count_compatible_values(const ValueRange& values) const {
  unsigned kind_mask = 0;
  for (std::size_t row = 0; row < values.row_count; ++row) {
    const unsigned kind_bit = to_kind_mask(values[row].kind);
    if ((kind_mask & kind_bit) != 0) [[likely]]
      continue;
    kind_mask |= kind_bit;
    if (!find_common_type(kind_mask)) return row;
  }
  return values.row_count;
}

Column ColumnDecoder::decode_values(const ValueRange& values, Cursor cursor, Arena& arena) {
  const unsigned kind_mask = collect_kinds(values);
  const DataType type = find_common_type(kind_mask).value_or(declared_type_);
  const std::uint64_t* validity = nullptr;
  if ((kind_mask & to_kind_mask(ValueKind::null)) != 0) {
    validity = build_validity(values.row_count, arena,
                              [&](std::size_t row) { return values[row].kind != ValueKind::null; });
  }
  const auto make_column = [&](auto decode) {
    return Column(type, decode_cells(values, arena, decode), values.row_count, validity);
  };
  const auto get_text = [&](const Value& value) {
    return cursor.get_text(value.first_token, value.first_token + value.token_count);
  };
  switch (type) {
    case DataType::boolean:
      return make_column([&](const Value& value) { return get_text(value).front() == 't'; });
    case DataType::int64:
      return make_column([&](const Value& value) { return read_number(get_text(value)).int64(); });
    case DataType::float64:
      return make_column([&](const Value& value) { return parse_double(get_text(value)); });
    case DataType::number:
      return make_column([&](const Value& value) {
        const bool is_float = value.kind == ValueKind::floating_point ||
                              choose_cell_type(value.kind) == DataType::float64;
        return is_float ? Number(parse_double(get_text(value))) : read_number(get_text(value));
      });
    case DataType::decimal:
      return make_column([&](const Value& value) {
        return parse_fixed_point(get_text(value), 0).value_or(FixedPoint());
      });
    case DataType::string:
      return make_column(
          [&](const Value& value) { return cursor.decode_string(value.first_token, arena); });
    case DataType::nested:
      return make_column([&](const Value& value) {
        Cursor container = cursor;
        container.set_token(value.first_token);
        return nested_converter_.convert_container(container, arena);
      });
    default:
      return make_column(get_text);
  }
}

DataType ColumnDecoder::choose_cell_type(ValueKind kind) const {
  const auto keep_declared_type = [&](auto... types) {
    return ((declared_type_ == types) || ...) ? declared_type_ : DataType::number;
  };
  if (declared_type_ == DataType::json) return declared_type_;
  switch (kind) {
    case ValueKind::boolean:
      return DataType::boolean;
    case ValueKind::short_integer:
      return keep_declared_type(DataType::int64, DataType::decimal, DataType::float64);
    case ValueKind::int64:
      return keep_declared_type(DataType::int64, DataType::decimal);
    case ValueKind::int128:
      return DataType::decimal;
    case ValueKind::floating_point:
      return keep_declared_type(DataType::float64);
    case ValueKind::string:
      return DataType::string;
    case ValueKind::array:
    case ValueKind::object:
      return declared_type_ == DataType::nested ? declared_type_ : DataType::json;
    default:
      return DataType::json;
  }
}

std::optional<DataType> ColumnDecoder::find_common_type(unsigned kind_mask) const {
  std::optional<DataType> common;
  for (kind_mask &= ~to_kind_mask(ValueKind::null); kind_mask != 0; kind_mask &= kind_mask - 1) {
    const DataType type = choose_cell_type(static_cast<ValueKind>(std::countr_zero(kind_mask)));
    if (!common || common == type) {
      common = type;
    } else if (fits_number(*common) && fits_number(type)) {
      common = DataType::number;
    } else {
      return std::nullopt;
    }
  }
  return common.value_or(declared_type_);
}

}  // namespace millrace::jsonl
