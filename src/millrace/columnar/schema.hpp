// The types of table columns, and the description of a table.
#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "millrace/util/number.hpp"

namespace millrace {

enum class DataType : std::uint8_t {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float32,
  float64,
  /// A Number per cell. It is the type of a result computed from `text`, such as a sum, which can
  /// be an integer in one row and a float in the next.
  number,
  /// A FixedPoint per cell.
  decimal,
  date,
  time,
  timestamp,
  /// Arbitrary bytes.
  binary,
  /// A list, struct or map in the encoding of NestedWriter.
  nested,
  /// The JSON text of a value that is nested, or whose type varies between rows.
  json,
  /// A typed string. No output format reinterprets it as a number.
  string,
  /// An untyped cell of a text format. It is parsed when an operator needs a number, and a typed
  /// output format infers the column's type from all of its cells.
  text,
};

/// True if cells of `type` are stored as `std::string_view`.
constexpr bool is_variable_size(DataType type) { return type >= DataType::binary; }

/// True if a cell of `type` is a `std::string_view` of its canonical text.
constexpr bool is_string_like(DataType type) { return type >= DataType::json; }

/// True for `boolean`, the integer and float types, `number` and `decimal`.
constexpr bool is_numeric_type(DataType type) { return type <= DataType::decimal; }

constexpr bool is_integer_type(DataType type) {
  return type >= DataType::int8 && type <= DataType::uint64;
}

constexpr bool is_temporal_type(DataType type) {
  return type >= DataType::date && type <= DataType::timestamp;
}

/// The number `unscaled / 10^scale`, with `0 <= scale <= max_precision`.
struct FixedPoint {
  static constexpr int max_precision = 38;

  Int128 unscaled = 0;
  std::int32_t scale = 0;
};

/// Days since 1970-01-01 in the proleptic Gregorian calendar.
struct Date {
  auto operator<=>(const Date&) const = default;

  std::int32_t days = 0;
};

/// A time of day, since midnight.
struct Time {
  auto operator<=>(const Time&) const = default;

  std::int64_t nanoseconds = 0;
};

/// Time since 1970-01-01 00:00:00. Comparisons ignore `is_utc`.
struct Timestamp {
  bool operator==(const Timestamp& other) const { return std::is_eq(*this <=> other); }
  std::strong_ordering operator<=>(const Timestamp& other) const {
    return seconds != other.seconds ? seconds <=> other.seconds : nanoseconds <=> other.nanoseconds;
  }

  std::int64_t seconds = 0;
  /// Below one billion. It is added to `seconds`, also if that is negative.
  std::uint32_t nanoseconds = 0;
  /// True for an instant in UTC, and false for a local time without a zone.
  bool is_utc = false;
};

/// The size of the largest C++ type of a cell.
inline constexpr std::size_t max_cell_size = sizeof(FixedPoint);

/// Returns the enumerator's name, such as `int32`.
std::string_view get_type_name(DataType type);

namespace detail {

/// The C++ type of a cell, indexed by DataType. The last applies to all variable-size types.
using CellTypes = std::tuple<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t,
                             std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, float,
                             double, Number, FixedPoint, Date, Time, Timestamp, std::string_view>;

}  // namespace detail

/// The DataType whose cells have the representation of `T`, which is not `std::string_view`.
template <class T>
inline constexpr DataType data_type_of = [] {
  if constexpr (std::is_same_v<T, Number>) {
    return DataType::number;
  } else if constexpr (std::is_same_v<T, FixedPoint>) {
    return DataType::decimal;
  } else if constexpr (std::is_same_v<T, Date>) {
    return DataType::date;
  } else if constexpr (std::is_same_v<T, Time>) {
    return DataType::time;
  } else if constexpr (std::is_same_v<T, Timestamp>) {
    return DataType::timestamp;
  } else if constexpr (std::is_same_v<T, bool>) {
    return DataType::boolean;
  } else if constexpr (std::is_floating_point_v<T>) {
    static_assert(sizeof(T) <= sizeof(double));
    return sizeof(T) == sizeof(float) ? DataType::float32 : DataType::float64;
  } else {
    const DataType narrowest = std::is_signed_v<T> ? DataType::int8 : DataType::uint8;
    return static_cast<DataType>(std::to_underlying(narrowest) + std::countr_zero(sizeof(T)));
  }
}();

/// Returns `visitor.template operator()<T>()`, where `T` is the C++ type of a cell of `type`.
template <std::size_t type_index = 0, class Visitor>
decltype(auto) visit_type(DataType type, Visitor&& visitor) {
  if constexpr (type_index + 1 < std::tuple_size_v<detail::CellTypes>) {
    if (std::to_underlying(type) != type_index) return visit_type<type_index + 1>(type, visitor);
  }
  return visitor.template operator()<std::tuple_element_t<type_index, detail::CellTypes>>();
}

enum class TimeUnit : std::uint8_t { second, millisecond, microsecond, nanosecond };

enum class NestedKind : std::uint8_t { list, structure, map };

struct FieldAttribute {
  std::string name;
  std::string value;
};

struct Field;

/// The variable-size properties of a Field. Most fields have none.
struct FieldDetails {
  /// Properties that follow the column when it is copied, such as `units`.
  std::vector<FieldAttribute> attributes{};
  /// The zone of a `timestamp`, such as `UTC`. It is empty unless the cells have `is_utc`.
  std::string time_zone{};
  /// The element of a list, the fields of a struct, or the key and the value of a map.
  std::vector<Field> children;
  /// The exact type in the source format, from which a writer of that format restores it. An
  /// operator that changes the type must clear it.
  std::string source_type{};
};

/// A value that is allocated by its first non-const access, and until then reads as `T()`.
template <class T>
class LazyValue {
 public:
  LazyValue() = default;
  explicit LazyValue(T value) : value_(std::make_unique<T>(std::move(value))) {}
  LazyValue(const LazyValue& other)
      : value_(other.value_ ? std::make_unique<T>(*other.value_) : nullptr) {}
  LazyValue(LazyValue&&) noexcept = default;
  LazyValue& operator=(LazyValue other) noexcept {
    value_.swap(other.value_);
    return *this;
  }
  ~LazyValue() = default;

  const T* operator->() const {
    static const T default_value;
    return value_ ? value_.get() : &default_value;
  }
  T* operator->() {
    if (!value_) value_ = std::make_unique<T>();
    return value_.get();
  }

  void encode_to(Buffer& output) const {
    encode<EncodingMode::unordered>(output, value_ != nullptr);
    if (value_) encode<EncodingMode::unordered>(output, *value_);
  }
  void decode_from(Decoder& decoder) {
    const bool has_value = decoder.read<EncodingMode::unordered, bool>();
    *this = has_value ? LazyValue(decoder.read<EncodingMode::unordered, T>()) : LazyValue();
  }

 private:
  std::unique_ptr<T> value_;
};

/// The description of one column.
struct Field {
  /// Empty if the table has no column names.
  std::string name;
  DataType type = DataType::text;
  /// Applies when a cell of a string-like type is parsed as a number.
  DecimalSeparator decimal_separator = DecimalSeparator::point;
  /// The resolution of a `time` or `timestamp`.
  TimeUnit time_unit = TimeUnit::microsecond;
  /// The number of digits of a `decimal`, and of its fraction.
  std::int32_t precision = FixedPoint::max_precision;
  std::int32_t scale = 0;
  NestedKind nested_kind = NestedKind::list;
  /// The source has only nulls and declares no type, so `type` yields to any other.
  bool has_only_nulls = false;
  /// Indirect, because a plan holds several copies of a schema that may have thousands of fields.
  LazyValue<FieldDetails> details{};
};

/// Returns a field of `type` with the name and the attributes of `source`.
inline Field make_derived_field(const Field& source, DataType type) {
  Field field{source.name, type};
  if (!source.details->attributes.empty()) field.details->attributes = source.details->attributes;
  return field;
}

/// Returns a field of timestamps in `time_zone`, which may be empty.
inline Field make_timestamp_field(std::string name, std::string_view time_zone) {
  Field field{std::move(name), DataType::timestamp};
  field.details->time_zone = time_zone;
  return field;
}

/// Returns the type with its parameters, such as `decimal(9,2)`, `timestamp[us, UTC]` or
/// `list<struct<a: int32>>`.
std::string describe_type(const Field& field);

/// Returns a field with the name of `left` whose type holds every value of both, or nullopt if the
/// types conflict. Numeric types widen, to `number` if no other type is lossless. A date widens to
/// a timestamp without a zone, any scalar type to `text`, and any type to `json`.
std::optional<Field> unify_fields(const Field& left, const Field& right);

struct Schema {
  std::vector<Field> fields;
};

}  // namespace millrace
