// Calendar arithmetic, parsing and printing for dates, times and timestamps.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "millrace/columnar/schema.hpp"

namespace millrace {

inline constexpr std::int64_t seconds_per_day = 86'400;
inline constexpr std::int64_t nanoseconds_per_second = 1'000'000'000;

/// Divides and rounds toward negative infinity. `divisor` must be positive.
constexpr std::int64_t floor_divide(std::int64_t dividend, std::int64_t divisor) {
  return dividend / divisor - (dividend % divisor < 0 ? 1 : 0);
}

/// Returns the remainder of floor_divide(), which is not negative.
constexpr std::int64_t floor_modulo(std::int64_t dividend, std::int64_t divisor) {
  return dividend % divisor + (dividend % divisor < 0 ? divisor : 0);
}

constexpr std::int64_t get_ticks_per_second(TimeUnit unit) {
  if (unit <= TimeUnit::millisecond) return unit == TimeUnit::second ? 1 : 1000;
  return unit == TimeUnit::microsecond ? 1'000'000 : nanoseconds_per_second;
}

/// A date in the proleptic Gregorian calendar. Year 0 is 1 BC.
struct CivilDate {
  std::int64_t year = 1970;
  int month = 1;
  int day = 1;
};

/// These convert from and to days since 1970-01-01.
CivilDate to_civil_date(std::int64_t days);
std::int64_t to_epoch_days(const CivilDate& date);

constexpr Timestamp to_timestamp(Date date) { return {.seconds = date.days * seconds_per_day}; }

/// Parses a date with an optional time, without surrounding whitespace:
///
///   2027-01-31, 2027/01/31, 2027-01-31T13:55, 2027-01-31 13:55:36.25Z, 20270131T135536+0200
///   31/Jan/2027:13:55:36 -0700, Sun, 31 Jan 2027 13:55:36 GMT, Jan 31, 2027 1:55 PM
///
/// With a zone or an offset, the result is in UTC. Returns nullopt for any other text, which
/// includes the ambiguous `01/02/2027`.
std::optional<Timestamp> parse_timestamp(std::string_view text);

/// As parse_timestamp(), for text that has no time.
std::optional<Date> parse_date(std::string_view text);

/// Parses `HH:MM[:SS[.FRACTION]]`.
std::optional<Time> parse_time(std::string_view text);

/// Returns the predicate of an error message about `text`, which parse_timestamp() rejects, such as
/// "is not a date or timestamp".
std::string_view describe_timestamp_error(std::string_view text);

inline constexpr std::size_t max_temporal_text_size = 48;

/// These write `2027-01-31`, `13:55:36.25` and `2027-01-31 13:55:36.25`, with `+00` after a UTC
/// timestamp, and return the end.
char* print_temporal(Date date, char* output);
char* print_temporal(Time time, char* output);
char* print_temporal(const Timestamp& timestamp, char* output);

}  // namespace millrace
