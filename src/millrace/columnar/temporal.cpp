#include "millrace/columnar/temporal.hpp"

#include <charconv>

namespace millrace {
namespace {

// The calendar repeats after an era of 400 years. Years start in March here, so that the leap day
// is the last day of its year.
constexpr std::int64_t days_per_era = 146'097;
constexpr std::int64_t days_before_epoch = 719'468;

constexpr std::int64_t get_days_before_year(std::int64_t year_of_era) {
  return year_of_era * 365 + year_of_era / 4 - year_of_era / 100;
}

constexpr int get_days_before_month(int months_after_march) {
  return (153 * months_after_march + 2) / 5;
}

/// Writes `value` with leading zeros up to `width` digits.
template <int width>
char* print_padded(std::int64_t value, char* output) {
  if (value < 0) *output++ = '-';
  auto magnitude = static_cast<std::uint64_t>(value < 0 ? -value : value);
  const std::uint64_t original = magnitude;
  for (int index = width - 1; index >= 0; --index, magnitude /= 10)
    output[index] = static_cast<char>('0' + magnitude % 10);
  return magnitude == 0 ? output + width : std::to_chars(output, output + 20, original).ptr;
}

char* print_days(std::int64_t days, char* output) {
  const CivilDate date = to_civil_date(days);
  output = print_padded<4>(date.year, output);
  *output = '-';
  output = print_padded<2>(date.month, output + 1);
  *output = '-';
  return print_padded<2>(date.day, output + 1);
}

char* print_clock(std::int64_t seconds, std::int64_t nanoseconds, char* output) {
  output = print_padded<2>(floor_divide(seconds, 3600), output);
  *output = ':';
  output = print_padded<2>(floor_modulo(seconds, 3600) / 60, output + 1);
  *output = ':';
  output = print_padded<2>(floor_modulo(seconds, 60), output + 1);
  if (nanoseconds == 0) return output;
  *output = '.';
  output = print_padded<9>(nanoseconds, output + 1);
  while (output[-1] == '0') --output;
  return output;
}

}  // namespace

CivilDate to_civil_date(std::int64_t days) {
  const std::int64_t era = floor_divide(days + days_before_epoch, days_per_era);
  const std::int64_t day_of_era = days + days_before_epoch - era * days_per_era;
  const std::int64_t leap_day_count =
      day_of_era / 1460 - day_of_era / 36'524 + day_of_era / (days_per_era - 1);
  const std::int64_t year_of_era = (day_of_era - leap_day_count) / 365;
  const auto day_of_year = static_cast<int>(day_of_era - get_days_before_year(year_of_era));
  const int months_after_march = (5 * day_of_year + 2) / 153;
  const int month = (months_after_march + 2) % 12 + 1;
  return {era * 400 + year_of_era + (month <= 2 ? 1 : 0), month,
          day_of_year - get_days_before_month(months_after_march) + 1};
}

std::int64_t to_epoch_days(const CivilDate& date) {
  const std::int64_t year = date.year - (date.month <= 2 ? 1 : 0);
  return floor_divide(year, 400) * days_per_era + get_days_before_year(floor_modulo(year, 400)) +
         get_days_before_month((date.month + 9) % 12) + date.day - 1 - days_before_epoch;
}

char* print_temporal(Date date, char* output) { return print_days(date.days, output); }

char* print_temporal(Time time, char* output) {
  return print_clock(floor_divide(time.nanoseconds, nanoseconds_per_second),
                     floor_modulo(time.nanoseconds, nanoseconds_per_second), output);
}

char* print_temporal(const Timestamp& timestamp, char* output) {
  output = print_days(floor_divide(timestamp.seconds, seconds_per_day), output);
  *output = ' ';
  output = print_clock(floor_modulo(timestamp.seconds, seconds_per_day), timestamp.nanoseconds,
                       output + 1);
  return timestamp.is_utc ? output + std::string_view("+00").copy(output, 3) : output;
}

}  // namespace millrace
