// The implementation of cast_column().
#include <algorithm>
#include <cmath>
#include <format>
#include <limits>

#include "millrace/columnar/cast.hpp"
#include "millrace/columnar/fixed_point.hpp"
#include "millrace/columnar/json_text.hpp"
#include "millrace/columnar/temporal.hpp"
#include "millrace/util/error.hpp"
#include "millrace/util/strings.hpp"

namespace millrace {
namespace {

template <class T>
concept TemporalCell =
    std::is_same_v<T, Date> || std::is_same_v<T, Time> || std::is_same_v<T, Timestamp>;

template <class T>
concept IntegerCell = std::is_integral_v<T> && !std::is_same_v<T, bool>;

template <IntegerCell T>
std::optional<T> narrow_integer(Int128 value) {
  const auto narrowed = static_cast<T>(value);
  return Int128{narrowed} == value ? std::optional(narrowed) : std::nullopt;
}

// Each convert_cell() returns its argument as the cell type `T` of `target`, or nullopt.

template <class T>
std::optional<T> convert_cell(const Number& number, const Field& target) {
  const double nearest = number.to_double();
  if constexpr (std::is_same_v<T, Number>) {
    return number;
  } else if constexpr (std::is_same_v<T, bool>) {
    return nearest != 0;
  } else if constexpr (IntegerCell<T>) {
    if (number.is_integer()) return narrow_integer<T>(number.integer());
    if (std::abs(nearest) < 0x1p65)
      return narrow_integer<T>(static_cast<Int128>(std::nearbyint(nearest)));
  } else if constexpr (std::is_floating_point_v<T>) {
    const auto narrowed = static_cast<T>(nearest);
    if (std::isinf(narrowed) == std::isinf(nearest)) return narrowed;
  } else if constexpr (std::is_same_v<T, FixedPoint>) {
    const auto value = number.is_integer()
                           ? FixedPoint{.unscaled = number.integer()}
                           : parse_fixed_point(to_canonical_text(number), target.scale);
    if (value) return rescale(*value, target.scale, target.precision);
  }
  return std::nullopt;
}

template <class T>
std::optional<T> convert_cell(const FixedPoint& value, const Field& target) {
  if constexpr (std::is_same_v<T, FixedPoint>) {
    return rescale(value, target.scale, target.precision);
  } else if constexpr (IntegerCell<T>) {
    const auto rounded = rescale(value, 0);
    return rounded ? narrow_integer<T>(rounded->unscaled) : std::nullopt;
  } else {
    return convert_cell<T>(to_number(value), target);
  }
}

std::int64_t truncate_nanoseconds(std::int64_t nanoseconds, TimeUnit unit) {
  return nanoseconds - nanoseconds % (nanoseconds_per_second / get_ticks_per_second(unit));
}

template <class T>
std::optional<T> convert_cell(const Timestamp& value, const Field& target) {
  const std::int64_t nanoseconds = truncate_nanoseconds(value.nanoseconds, target.time_unit);
  if constexpr (std::is_same_v<T, Timestamp>) {
    return T{value.seconds, static_cast<std::uint32_t>(nanoseconds),
             !target.details->time_zone.empty()};
  } else if constexpr (std::is_same_v<T, Time>) {
    return T{floor_modulo(value.seconds, seconds_per_day) * nanoseconds_per_second + nanoseconds};
  } else if constexpr (std::is_same_v<T, Date>) {
    if (const auto days =
            narrow_integer<std::int32_t>(floor_divide(value.seconds, seconds_per_day)))
      return T{*days};
  }
  return std::nullopt;
}

std::optional<bool> parse_boolean(std::string_view text) {
  const auto matches = [text](std::string_view word) {
    return std::ranges::equal(text, word, {}, [](char byte) {
      return byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte | 0x20) : byte;
    });
  };
  if (std::ranges::any_of(std::array{"true", "t", "yes", "y", "1"}, matches)) return true;
  if (std::ranges::any_of(std::array{"false", "f", "no", "n", "0"}, matches)) return false;
  return std::nullopt;
}

template <class T>
std::optional<T> convert_cell(std::string_view text, const Field& target) {
  if constexpr (std::is_same_v<T, bool>) {
    return parse_boolean(text);
  } else if constexpr (TemporalCell<T>) {
    if constexpr (std::is_same_v<T, Time>) {
      if (const auto time = parse_time(text))
        return T{truncate_nanoseconds(time->nanoseconds, target.time_unit)};
    }
    const auto timestamp = parse_timestamp(text);
    return timestamp ? convert_cell<T>(*timestamp, target) : std::nullopt;
  } else {
    const auto number = parse_numeric_cell(text, target.decimal_separator);
    if (std::is_same_v<T, FixedPoint> || (IntegerCell<T> && number && !number->is_integer())) {
      // A double would lose digits.
      const int scale = IntegerCell<T> ? 0 : target.scale;
      if (const auto value = parse_fixed_point(text, scale, target.decimal_separator))
        return convert_cell<T>(*value, target);
    }
    return number ? convert_cell<T>(*number, target) : std::nullopt;
  }
}

/// Reads the cells of a column in the few representations that convert_cell() accepts.
class CastSource {
 public:
  CastSource(const Column& column, Arena& arena) : column_(column) {
    if (column.type() <= DataType::number) numbers_ = cast_to_numbers(column, arena);
  }

  bool is_null(std::size_t row) const {
    return numbers_.empty() ? column_.is_null(row) : numbers_[row].is_null();
  }

  /// As is_null(), except that it includes the text of a missing value.
  bool is_missing(std::size_t row) const {
    if (!is_string_like(column_.type())) return is_null(row);
    const std::string_view text = trim_whitespace(get_cell<std::string_view>(row));
    return text.empty() || ((text.front() < '0' || text.front() > '9') && is_missing_marker(text));
  }

  template <class T>
  std::optional<T> convert_row(std::size_t row, const Field& target) const {
    const DataType type = column_.type();
    if (type <= DataType::number) return convert_cell<T>(numbers_[row], target);
    if (type == DataType::decimal) return convert_cell<T>(get_cell<FixedPoint>(row), target);
    if (is_string_like(type))
      return convert_cell<T>(trim_whitespace(get_cell<std::string_view>(row)), target);
    if (type == DataType::timestamp) return convert_cell<T>(get_cell<Timestamp>(row), target);
    if (type == DataType::date) return convert_cell<T>(to_timestamp(get_cell<Date>(row)), target);
    if constexpr (std::is_same_v<T, Time>) {
      if (type == DataType::time)
        return T{truncate_nanoseconds(get_cell<Time>(row).nanoseconds, target.time_unit)};
    }
    return std::nullopt;
  }

 private:
  template <class T>
  const T& get_cell(std::size_t row) const {
    return column_.get_values<T>()[row];
  }

  const Column& column_;
  std::span<const Number> numbers_;
};

Column cast_to_variable_size(const Column& column, const Field& target, Arena& arena,
                             const std::function<void(std::size_t)>& handle_error) {
  const CastSource source(column, arena);
  const bool is_supported = target.type == DataType::binary ? is_string_like(column.type())
                                                            : target.type != DataType::nested;
  const std::uint64_t* const validity = build_validity(column.size(), arena, [&](std::size_t row) {
    if (source.is_null(row)) return false;
    if (column.type() == DataType::text && column.get_values<std::string_view>()[row].empty())
      return false;
    if (!is_supported) handle_error(row);
    return is_supported;
  });
  if (is_supported && target.type != DataType::json)
    return {target.type, cast_to_text(column, arena).data(), column.size(), validity};
  const std::span cells = allocate_array<std::string_view>(arena, column.size());
  const Column result(target.type, cells.data(), cells.size(), validity);
  Buffer json;
  for (std::size_t row = 0; row < cells.size(); ++row) {
    json.clear();
    if (!result.is_null(row)) append_json_value(column, row, json);
    cells[row] = arena.copy(json.view());
  }
  return result;
}

}  // namespace

Column cast_column(const Column& column, const Field& target, Arena& arena,
                   const std::function<void(std::size_t)>& handle_error) {
  const bool has_parameters = target.type == DataType::decimal || target.type == DataType::time ||
                              target.type == DataType::timestamp;
  if (column.type() == target.type && !has_parameters) return column;
  const auto reject_row = [&](std::size_t row) {
    if (handle_error) return handle_error(row);
    throw Error(std::format("cannot convert '{}' from {} to {}",
                            printable(cast_to_text(column, arena)[row], 60),
                            get_type_name(column.type()), describe_type(target)));
  };
  return visit_type(target.type, [&]<class T> -> Column {
    if constexpr (std::is_same_v<T, std::string_view>) {
      return cast_to_variable_size(column, target, arena, reject_row);
    } else {
      const CastSource source(column, arena);
      const std::span cells = allocate_array<T>(arena, column.size());
      bool has_nulls = false;
      const auto* const validity = build_validity(cells.size(), arena, [&](std::size_t row) {
        const bool is_missing = source.is_missing(row);
        const auto cell = is_missing ? std::nullopt : source.convert_row<T>(row, target);
        if (!is_missing && !cell) reject_row(row);
        cells[row] = cell.value_or(T{});
        has_nulls |= !cell.has_value();
        return cell.has_value();
      });
      return {target.type, cells.data(), cells.size(), has_nulls ? validity : nullptr};
    }
  });
}

}  // namespace millrace
