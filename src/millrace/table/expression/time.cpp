// date_trunc(), EXTRACT and the arithmetic of dates. A timestamp with a zone is processed in UTC.
#include <algorithm>
#include <array>
#include <format>
#include <ranges>

#include "millrace/columnar/temporal.hpp"
#include "millrace/table/expression/conversion.hpp"
#include "millrace/table/expression/functions.hpp"
#include "millrace/table/expression/kernel.hpp"
#include "millrace/util/strings.hpp"

namespace millrace::expression {
namespace {

/// A unit has a length in either months or seconds.
struct CalendarUnit {
  std::string_view name;
  std::int64_t month_count;
  std::int64_t second_count;
};

constexpr auto calendar_units = std::to_array<CalendarUnit>({{"second", 0, 1},
                                                             {"minute", 0, 60},
                                                             {"hour", 0, 3600},
                                                             {"day", 0, seconds_per_day},
                                                             {"week", 0, 7 * seconds_per_day},
                                                             {"month", 1, 0},
                                                             {"quarter", 3, 0},
                                                             {"year", 12, 0}});

CalendarUnit find_calendar_unit(Builder& builder, std::string_view spelling) {
  std::string name = to_ascii_lower(spelling);
  if (name.ends_with('s')) name.pop_back();
  const auto* const unit = std::ranges::find(calendar_units, name, &CalendarUnit::name);
  if (unit != calendar_units.end()) return *unit;
  builder.reject_call(
      std::format("'{}' is not a unit of time; the units are {}", printable(spelling, 40),
                  join_strings(calendar_units | std::views::transform(&CalendarUnit::name), ", ")));
}

CivilDate get_civil_date(const Timestamp& timestamp) {
  return to_civil_date(floor_divide(timestamp.seconds, seconds_per_day));
}

/// Months are counted from January of the year 0.
std::int64_t get_month_index(const CivilDate& date) { return date.year * 12 + date.month - 1; }

std::int64_t get_first_day(std::int64_t month_index) {
  return to_epoch_days(
      {floor_divide(month_index, 12), static_cast<int>(floor_modulo(month_index, 12)) + 1, 1});
}

Timestamp truncate_timestamp(const Timestamp& timestamp, const CalendarUnit& unit) {
  if (unit.month_count == 0) {
    // A week starts on a Monday, and the epoch is a Thursday.
    const std::int64_t excess =
        floor_modulo(timestamp.seconds + 3 * seconds_per_day, unit.second_count);
    return {timestamp.seconds - excess, 0, timestamp.is_utc};
  }
  const std::int64_t month = get_month_index(get_civil_date(timestamp));
  return {get_first_day(month - floor_modulo(month, unit.month_count)) * seconds_per_day, 0,
          timestamp.is_utc};
}

Operand compile_date_trunc(Builder& builder, const Operands& operands) {
  const CalendarUnit unit =
      find_calendar_unit(builder, require_string_constant(builder, operands[0], "the unit"));
  const Operand operand = require_timestamp(builder, operands[1]);
  return builder.add_operation(std::format("date_trunc {}", unit.name), operand->field, {operand},
                               make_kernel<Timestamp>([unit](Cursor, const Timestamp& timestamp) {
                                 return truncate_timestamp(timestamp, unit);
                               }));
}

std::int64_t extract_time_part(const Timestamp& timestamp, const CalendarUnit& unit) {
  if (unit.month_count == 0 && unit.second_count < seconds_per_day)
    return floor_modulo(timestamp.seconds, seconds_per_day) / unit.second_count % 60;
  const CivilDate date = get_civil_date(timestamp);
  if (unit.month_count == 0) return date.day;
  return unit.month_count == 12 ? date.year : (date.month - 1) / unit.month_count + 1;
}

/// The name of the call is the unit.
Operand compile_time_part(Builder& builder, const Operands& operands) {
  const CalendarUnit unit = find_calendar_unit(builder, builder.get_call_name());
  return builder.add_operation(std::string(unit.name), DataType::int64,
                               {require_timestamp(builder, operands[0])},
                               make_kernel<Timestamp>([unit](Cursor, const Timestamp& timestamp) {
                                 return extract_time_part(timestamp, unit);
                               }));
}

/// Fails the job unless `value` is in the range of a Date's days, which also bounds the counts.
std::int32_t require_calendar_range(Cursor cursor, std::int64_t value) {
  if (value != static_cast<std::int32_t>(value)) cursor.reject_row("date overflow");
  return static_cast<std::int32_t>(value);
}

/// A day that the resulting month lacks becomes its last day.
Timestamp add_units(Cursor cursor, Timestamp timestamp, std::int64_t count,
                    const CalendarUnit& unit) {
  const std::int64_t day =
      require_calendar_range(cursor, floor_divide(timestamp.seconds, seconds_per_day));
  if (unit.month_count != 0) {
    const CivilDate date = to_civil_date(day);
    const std::int64_t month = get_month_index(date) + count * unit.month_count;
    const std::int64_t new_day =
        std::min(get_first_day(month) + date.day, get_first_day(month + 1)) - 1;
    timestamp.seconds += (new_day - day) * seconds_per_day;
  }
  timestamp.seconds += count * unit.second_count;
  require_calendar_range(cursor, floor_divide(timestamp.seconds, seconds_per_day));
  return timestamp;
}

}  // namespace

Operand compile_date_arithmetic(Builder& builder, Operand left, Operand right,
                                bool is_subtraction) {
  const auto is_date = [](Operand operand) { return operand->get_type() == DataType::date; };
  if (is_subtraction && (is_date(right) || right->get_type() == DataType::string)) {
    if (left->get_type() == DataType::timestamp) builder.reject_type(left, "a date");
    return builder.add_operation(
        "days between", DataType::int64,
        {convert_to(builder, left, DataType::date), convert_to(builder, right, DataType::date)},
        make_kernel<Date, Date>(
            [](Cursor, Date end, Date start) { return std::int64_t{end.days} - start.days; }));
  }
  if (!is_date(left)) std::swap(left, right);
  const std::int64_t sign = is_subtraction ? -1 : 1;
  return builder.add_operation(
      std::format("add days {}", sign), DataType::date, {left, require_integer(builder, right)},
      make_kernel<Date, std::int64_t>([sign](Cursor cursor, Date date, std::int64_t count) {
        return Date{require_calendar_range(
            cursor, date.days + sign * require_calendar_range(cursor, count))};
      }));
}

Operand compile_interval_addition(Builder& builder, Operand timestamp, Operand count,
                                  std::string_view unit, bool is_subtraction) {
  const CalendarUnit calendar_unit = find_calendar_unit(builder, unit);
  const Operand operand = require_timestamp(builder, timestamp);
  const std::int64_t sign = is_subtraction ? -1 : 1;
  return builder.add_operation(
      std::format("add interval {} {}", calendar_unit.name, sign), operand->field,
      {operand, require_integer(builder, count)},
      make_kernel<Timestamp, std::int64_t>(
          [=](Cursor cursor, const Timestamp& value, std::int64_t unit_count) {
            return add_units(cursor, value, sign * require_calendar_range(cursor, unit_count),
                             calendar_unit);
          }));
}

std::span<const Function> get_time_functions() {
  static constexpr auto functions = std::to_array<Function>({
      {"date_trunc", 2, 2, compile_date_trunc},
      {"year", 1, 1, compile_time_part},
      {"quarter", 1, 1, compile_time_part},
      {"month", 1, 1, compile_time_part},
      {"day", 1, 1, compile_time_part},
      {"hour", 1, 1, compile_time_part},
      {"minute", 1, 1, compile_time_part},
      {"second", 1, 1, compile_time_part},
  });
  return functions;
}

}  // namespace millrace::expression
