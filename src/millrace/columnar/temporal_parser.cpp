// The parsers that temporal.hpp declares.
#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "millrace/columnar/temporal.hpp"

namespace millrace {
namespace {

constexpr auto month_names =
    std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july",
                                     "august", "september", "october", "november", "december"});
constexpr auto weekday_names = std::to_array<std::string_view>(
    {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});

struct ZoneName {
  std::string_view name;
  int offset_hours;
};

/// The names that RFC 2822 defines, and UTC.
constexpr auto zone_names = std::to_array<ZoneName>({{"z", 0},
                                                     {"utc", 0},
                                                     {"gmt", 0},
                                                     {"ut", 0},
                                                     {"est", -5},
                                                     {"edt", -4},
                                                     {"cst", -6},
                                                     {"cdt", -5},
                                                     {"mst", -7},
                                                     {"mdt", -6},
                                                     {"pst", -8},
                                                     {"pdt", -7}});

constexpr char fold_letter(char letter) { return static_cast<char>(letter | 0x20); }

bool equals_lowercase(std::string_view word, std::string_view lowercase) {
  return std::ranges::equal(word, lowercase, {}, fold_letter);
}

/// Returns the 1-based index of the name that is `word` or that it abbreviates, or 0.
int find_calendar_name(std::string_view word, std::span<const std::string_view> names) {
  for (int number = 1; const std::string_view name : names) {
    if (word.size() >= 3 && equals_lowercase(word, name.substr(0, word.size()))) return number;
    ++number;
  }
  return 0;
}

bool is_valid_date(const CivilDate& date) {
  if (date.month < 1 || date.month > 12 || date.day < 1) return false;
  if (date.day <= 28) return true;
  if (date.month != 2) return date.day <= 30 + (date.month + date.month / 8) % 2;
  return date.day == 29 && date.year % 4 == 0 && (date.year % 100 != 0 || date.year % 400 == 0);
}

/// A recursive-descent parser. A mismatch sets a flag that is tested once, at the end.
class TemporalParser {
 public:
  explicit TemporalParser(std::string_view text)
      : next_(text.data()), end_(text.data() + text.size()) {}

  bool is_at_end() const { return next_ == end_; }
  bool has_matched() const { return is_valid_ && is_at_end(); }

  /// Returns days since the epoch.
  std::int64_t read_date() {
    CivilDate date;
    if (is_digit(0) && is_digit(1) && is_digit(2) && is_digit(3) && peek(4) == '-' &&
        peek(7) == '-' && is_digit(9)) [[likely]] {
      date.year = read_fixed_digits<4>();
      ++next_;
      date.month = read_fixed_digits<2>();
      ++next_;
      date.day = read_fixed_digits<2>();
    } else {
      date = peek() == '-' || count_digits() >= 4 ? read_numeric_date() : read_named_date();
    }
    require(is_valid_date(date));
    return to_epoch_days(date);
  }

  /// Reads the time and the zone that follow the date `days`.
  Timestamp read_timestamp(std::int64_t days) {
    if (is_at_end()) return {.seconds = days * seconds_per_day};
    const bool has_comma = consume(',');
    require(consume(' ') || (!has_comma && (consume('T') || consume('t') || consume(':'))));
    Timestamp timestamp = read_clock();
    timestamp.seconds += days * seconds_per_day;
    if (is_at_end()) return timestamp;
    timestamp.seconds -= read_zone_offset();
    timestamp.is_utc = true;
    return timestamp;
  }

  /// Returns the time since midnight.
  Timestamp read_clock() {
    int hour = 0;
    int minute = 0;
    int second = 0;
    if (is_compact_ && is_digit(2)) {
      hour = read_fixed_digits<2>();
      minute = read_fixed_digits<2>();
      if (is_digit(0)) second = read_fixed_digits<2>();
    } else {
      hour = read_digits(1, 2);
      require(consume(':'));
      minute = read_fixed_digits<2>();
      if (consume(':')) second = read_fixed_digits<2>();
    }
    const std::uint32_t nanoseconds = consume('.') || consume(',') ? read_fraction() : 0;
    if (!is_at_end()) hour = read_meridiem(hour);
    const int seconds = hour * 3600 + minute * 60 + second;
    // 24:00:00 is the end of the day, and 23:59:60 is a leap second.
    require(minute < 60 && (second < 60 || (second == 60 && minute == 59)) &&
            (hour < 24 || (seconds == seconds_per_day && nanoseconds == 0)));
    return {seconds, nanoseconds};
  }

  /// Matches a start such as `01/02/2027`, in which the day and the month can be interchanged.
  bool matches_ambiguous_date() {
    read_digits(1, 2);
    const char separator = read_date_separator();
    read_digits(1, 2);
    require(consume(separator));
    read_digits(2, 4);
    return is_valid_;
  }

 private:
  char peek(std::ptrdiff_t offset = 0) const {
    return offset < end_ - next_ ? next_[offset] : '\0';
  }
  bool is_digit(std::ptrdiff_t offset) const { return peek(offset) >= '0' && peek(offset) <= '9'; }
  void require(bool condition) { is_valid_ &= condition; }

  bool consume(char expected) {
    if (is_at_end() || *next_ != expected) return false;
    ++next_;
    return true;
  }

  int count_digits() const {
    int count = 0;
    while (count < 10 && is_digit(count)) ++count;
    return count;
  }

  int read_digits(int min_count, int max_count) {
    int value = 0;
    int count = 0;
    for (; count < max_count && is_digit(0); ++count) value = value * 10 + (*next_++ - '0');
    require(count >= min_count);
    return value;
  }

  template <int count>
  int read_fixed_digits() {
    return read_digits(count, count);
  }

  /// Ignores the digits after the ninth.
  std::uint32_t read_fraction() {
    const char* const begin = next_;
    auto nanoseconds = static_cast<std::uint32_t>(read_digits(1, 9));
    for (auto count = next_ - begin; count < 9; ++count) nanoseconds *= 10;
    while (is_digit(0)) ++next_;
    return nanoseconds;
  }

  std::string_view read_word() {
    const char* const begin = next_;
    while (fold_letter(peek()) >= 'a' && fold_letter(peek()) <= 'z') ++next_;
    return {begin, next_};
  }

  void skip_spaces() {
    while (consume(' ')) continue;
  }

  char read_date_separator() {
    const char separator = peek();
    require(consume('-') || consume('/') || consume('.'));
    return separator;
  }

  CivilDate read_numeric_date() {
    is_compact_ = count_digits() == 8 && (peek(8) == '\0' || peek(8) == 'T');
    if (is_compact_)
      return {read_fixed_digits<4>(), read_fixed_digits<2>(), read_fixed_digits<2>()};
    const int sign = consume('-') ? -1 : 1;
    CivilDate date{.year = std::int64_t{sign} * read_digits(4, 9)};
    const char separator = read_date_separator();
    date.month = read_digits(1, 2);
    require(consume(separator));
    date.day = read_digits(1, 2);
    return date;
  }

  /// Reads `[WEEKDAY,] DAY MONTH YEAR` or `[WEEKDAY,] MONTH DAY[,] YEAR`.
  CivilDate read_named_date() {
    std::string_view word = read_word();
    if (!word.empty() && find_calendar_name(word, weekday_names) != 0) {
      consume(',');
      skip_spaces();
      word = read_word();
    }
    CivilDate date;
    skip_spaces();
    date.day = read_digits(1, 2);
    if (word.empty()) {
      const char separator = peek();
      require(consume('/') || consume(' ') || consume('-'));
      word = read_word();
      require(consume(separator));
    } else {
      consume(',');
      require(consume(' '));
    }
    date.month = find_calendar_name(word, month_names);
    date.year = read_fixed_digits<4>();
    return date;
  }

  /// Consumes AM or PM, if present, and returns `hour` on the 24-hour clock.
  int read_meridiem(int hour) {
    const std::ptrdiff_t offset = peek() == ' ' ? 1 : 0;
    const char letter = fold_letter(peek(offset));
    if ((letter != 'a' && letter != 'p') || fold_letter(peek(offset + 1)) != 'm') return hour;
    next_ += offset + 2;
    require(hour >= 1 && hour <= 12);
    return hour % 12 + (letter == 'p' ? 12 : 0);
  }

  /// Returns the seconds by which the zone is ahead of UTC.
  int read_zone_offset() {
    consume(' ');
    if (const std::string_view word = read_word(); !word.empty()) {
      for (const ZoneName& zone : zone_names)
        if (equals_lowercase(word, zone.name)) return zone.offset_hours * 3600;
      is_valid_ = false;
    }
    const int sign = peek() == '-' ? -1 : 1;
    require(consume('+') || consume('-'));
    const int hours = read_fixed_digits<2>();
    const int minutes = consume(':') || is_digit(0) ? read_fixed_digits<2>() : 0;
    require(hours < 24 && minutes < 60);
    return sign * (hours * 3600 + minutes * 60);
  }

  const char* next_;
  const char* end_;
  bool is_valid_ = true;
  /// The date has no separators, so the time need not have any.
  bool is_compact_ = false;
};

}  // namespace

[[gnu::flatten]] std::optional<Timestamp> parse_timestamp(std::string_view text) {
  TemporalParser parser(text);
  const Timestamp timestamp = parser.read_timestamp(parser.read_date());
  return parser.has_matched() ? std::optional(timestamp) : std::nullopt;
}

[[gnu::flatten]] std::optional<Date> parse_date(std::string_view text) {
  TemporalParser parser(text);
  const std::int64_t days = parser.read_date();
  if (!parser.has_matched() || !std::in_range<std::int32_t>(days)) return std::nullopt;
  return Date{static_cast<std::int32_t>(days)};
}

std::optional<Time> parse_time(std::string_view text) {
  TemporalParser parser(text);
  const Timestamp clock = parser.read_clock();
  if (!parser.has_matched()) return std::nullopt;
  return Time{clock.seconds * nanoseconds_per_second + clock.nanoseconds};
}

std::string_view describe_timestamp_error(std::string_view text) {
  return TemporalParser(text).matches_ambiguous_date()
             ? "is a date whose order of day and month is ambiguous; use YYYY-MM-DD"
             : "is not a date or timestamp";
}

}  // namespace millrace
