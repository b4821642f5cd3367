// Parses lines of the form
//
//   IP IDENTITY USER [TIME] "REQUEST" STATUS BYTES "REFERER" "AGENT" FURTHER FIELDS
//
// which may end after BYTES or AGENT. A vectorized scan finds the quotes. Every line is validated,
// but a request is split, and an escape decoded, only for a projected column.
#include <algorithm>
#include <array>
#include <cstring>

#include "millrace/columnar/column_buffer.hpp"
#include "millrace/columnar/temporal.hpp"
#include "millrace/formats/log/line_format.hpp"
#include "millrace/formats/log/log_formats.hpp"

namespace millrace {
namespace {

constexpr bool is_ascii_digit(char byte) { return byte >= '0' && byte <= '9'; }

/// Parses timestamps, and memoizes the start of each day in the usual spelling.
class LogTimeParser {
 public:
  /// The size of `31/Jan/2027:13:55:36 -0700`.
  static constexpr std::size_t usual_size = 26;

  bool parse_time(std::string_view text, Timestamp& time) {
    const std::int64_t seconds = text.size() == usual_size ? parse_clock(text.substr(11)) : -1;
    if (seconds < 0) [[unlikely]]
      return parse_any_spelling(text, time);
    const std::array key{load<std::uint64_t>(text.data()), load<std::uint64_t>(&text[3]),
                         load<std::uint64_t>(&text[18]) >> 16};
    Day& day = days_[(key[0] + (key[1] >> 8) + key[2]) * 0x9E3779B97F4A7C15 >> 56];
    if (day.key != key) [[unlikely]] {
      if (!parse_any_spelling(text, time)) return false;
      if (time.nanoseconds == 0) day = {key, time.seconds - seconds};
      return true;
    }
    time = {.seconds = day.start_seconds + seconds, .is_utc = true};
    return true;
  }

 private:
  struct Day {
    /// The bytes of the date and of the zone. No text has the initial value.
    std::array<std::uint64_t, 3> key{0, 0, UINT64_MAX};
    std::int64_t start_seconds = 0;
  };

  static bool parse_any_spelling(std::string_view text, Timestamp& time) {
    const auto parsed = parse_timestamp(text);
    time = parsed.value_or(Timestamp());
    time.is_utc = true;
    return parsed.has_value();
  }

  /// Returns the seconds since midnight if `text` starts with `:HH:MM:SS`, and otherwise -1.
  static std::int64_t parse_clock(std::string_view text) {
    std::int64_t seconds = 0;
    for (std::size_t i = 0; i < 9; i += 3) {
      const int value = (text[i + 1] - '0') * 10 + (text[i + 2] - '0');
      if (text[i] != ':' || !is_ascii_digit(text[i + 1]) || !is_ascii_digit(text[i + 2]) ||
          value >= (i == 0 ? 24 : 60))
        return -1;
      seconds = seconds * 60 + value;
    }
    return seconds;
  }

  std::array<Day, 256> days_;
};

/// Decodes the escapes of a quote and a backslash. Others are kept, since their bytes need not be
/// printable or valid UTF-8.
std::string_view decode_log_escapes(std::string_view text, Arena& arena) {
  if (!text.contains('\\')) return text;
  static constexpr auto escapes = std::to_array<std::pair<std::string_view, char>>(
      {{"\\\"", '"'}, {"\\\\", '\\'}, {"\\x22", '"'}, {"\\x5C", '\\'}, {"\\x5c", '\\'}});
  char* const begin = arena.allocate(text.size());
  char* end = begin;
  while (!text.empty()) {
    const auto* const escape = std::ranges::find_if(
        escapes, [&](const auto& pair) { return text.starts_with(pair.first); });
    const bool is_escape = escape != escapes.end();
    *end++ = is_escape ? escape->second : text.front();
    text.remove_prefix(is_escape ? escape->first.size() : 1);
  }
  return {begin, end};
}

constexpr std::string_view missing_log_field = "-";

struct RequestParts {
  std::string_view method = missing_log_field;
  std::string_view url = missing_log_field;
  std::string_view protocol = missing_log_field;
};

/// All parts are missing unless `request` starts with an upper-case word and a space.
inline RequestParts split_request(std::string_view request) {
  std::size_t method_size = 0;
  while (method_size < request.size() &&
         ((request[method_size] >= 'A' && request[method_size] <= 'Z') ||
          request[method_size] == '-' || request[method_size] == '_'))
    ++method_size;
  if (method_size == 0 || method_size == request.size() || request[method_size] != ' ') return {};
  RequestParts parts{request.substr(0, method_size), request.substr(method_size + 1)};
  const std::size_t last_space = parts.url.rfind(' ');
  if (last_space != std::string_view::npos && parts.url.substr(last_space).starts_with(" HTTP/")) {
    parts.protocol = parts.url.substr(last_space + 1);
    parts.url = parts.url.substr(0, last_space);
  }
  return parts;
}

class AccessLogParser {
 public:
  static constexpr std::string_view format_name = "access log";

  static Schema make_schema(const TableOptions& /*options*/) {
    return {{{"ip", DataType::string},
             {"user", DataType::string},
             make_timestamp_field("time", "UTC"),
             {"method", DataType::string},
             {"url", DataType::string},
             {"protocol", DataType::string},
             {"status", DataType::int64},
             {"bytes", DataType::int64},
             {"referer", DataType::string},
             {"agent", DataType::string}}};
  }

  AccessLogParser(const TableOptions& /*options*/, std::span<const std::size_t> /*projection*/) {}

  void set_block(TextBlock& block) {
    block_ = &block;
    block.scan_fields('"');
    has_backslash_ = block.text().contains('\\');
  }

  std::string_view parse_line(std::size_t line_index, std::size_t row) {
    const std::string_view line = block_->line(line_index);
    const char* const end = line.data() + line.size();
    // The last position is the end of the line.
    const Positions positions = block_->field_ends(line_index);
    std::size_t next_position = 0;
    const auto find_quote = [&] {
      while (next_position + 1 < positions.size()) {
        const char* const quote = block_->text().data() + positions[next_position++];
        if (!has_backslash_ || !is_escaped({line.data(), quote})) return quote;
      }
      return end;
    };

    const char* open = find_quote();
    // Apache writes an empty user name as `""`.
    while (open != end && !std::string_view(line.data(), open).ends_with("] ")) open = find_quote();
    const char* close = find_quote();
    if (close == end) return R"(the line has no [TIME] "REQUEST", as an access log does)";
    if (const auto reason = parse_prefix({line.data(), open - 2}, row); !reason.empty())
      return reason;
    requests_[row] = {open + 1, close};

    const char* cursor = close + 1;
    if (!parse_integer(cursor, statuses_[row])) return "the request is not followed by a status";
    if (!parse_integer(cursor, byte_counts_[row])) return "the status is not followed by a size";
    referers_[row] = agents_[row] = missing_log_field;
    if (cursor == end) return {};
    for (std::string_view* const cell : {&referers_[row], &agents_[row]}) {
      open = find_quote();
      close = find_quote();
      if (close == end || open != cursor + 1 || *cursor != ' ')
        return "the size is not followed by a quoted referer and agent";
      *cell = {open + 1, close};
      cursor = close + 1;
    }
    return cursor == end || *cursor == ' ' ? "" : "text follows the closing quote of the agent";
  }

  Column get_column(std::size_t index, std::size_t row_count, Arena& arena) const {
    const auto make_strings = [&](auto get_cell) {
      return make_string_column(row_count, arena, get_cell);
    };
    switch (static_cast<ColumnId>(index)) {
      case ColumnId::ip:
        return make_strings([&](auto row) { return clients_[row].substr(0, ip_sizes_[row]); });
      case ColumnId::user:
        return make_strings([&](auto row) { return get_user(row); });
      case ColumnId::time:
        return {DataType::timestamp, times_.data(), row_count};
      case ColumnId::method:
        return make_strings([&](auto row) { return split_request(requests_[row]).method; });
      case ColumnId::url:
        return make_strings([&](auto row) { return split_request(requests_[row]).url; });
      case ColumnId::protocol:
        return make_strings([&](auto row) { return split_request(requests_[row]).protocol; });
      case ColumnId::status:
        return make_integer_column(std::span(statuses_).first(row_count), arena);
      case ColumnId::bytes:
        return make_integer_column(std::span(byte_counts_).first(row_count), arena);
      case ColumnId::referer:
        return make_strings([&](auto row) { return referers_[row]; });
      case ColumnId::agent:
        return make_strings([&](auto row) { return agents_[row]; });
    }
    std::unreachable();
  }

 private:
  /// In the order of the schema.
  enum class ColumnId { ip, user, time, method, url, protocol, status, bytes, referer, agent };

  template <class T>
  using Cells = std::array<T, RecordBatch::max_row_count>;

  /// Whether `prefix` ends with an odd number of backslashes.
  static bool is_escaped(std::string_view prefix) {
    return (prefix.size() - (prefix.find_last_not_of('\\') + 1)) % 2 != 0;
  }

  /// Parses a space and then digits, or `-` as -1. A line terminator follows `cursor`.
  static bool parse_integer(const char*& cursor, std::int64_t& value) {
    if (*cursor++ != ' ') return false;
    if (*cursor == '-') {
      ++cursor;
      value = -1;
      return true;
    }
    const char* const begin = cursor;
    std::uint64_t digits = 0;
    for (; is_ascii_digit(*cursor); ++cursor)
      digits = digits * 10 + static_cast<unsigned>(*cursor - '0');
    value = static_cast<std::int64_t>(digits);
    return cursor != begin && cursor - begin <= 18;
  }

  static Column make_integer_column(std::span<const std::int64_t> values, Arena& arena) {
    const auto is_valid = [&](std::size_t row) { return values[row] >= 0; };
    return {
        DataType::int64, values.data(), values.size(),
        std::ranges::min(values) < 0 ? build_validity(values.size(), arena, is_valid) : nullptr};
  }

  /// `prefix` is `IP IDENTITY USER [TIME`.
  std::string_view parse_prefix(std::string_view prefix, std::size_t row) {
    std::size_t bracket = prefix.size() - LogTimeParser::usual_size - 1;
    if (bracket >= prefix.size() || prefix[bracket] != '[') bracket = prefix.rfind('[');
    if (bracket == std::string_view::npos ||
        !time_parser_.parse_time(prefix.substr(bracket + 1), times_[row]))
      return "the text in brackets is not a timestamp";
    const std::string_view client = clients_[row] = prefix.substr(0, bracket);
    const std::size_t ip_size = ip_sizes_[row] = find_byte(client, ' ');
    const std::string_view names = client.substr(ip_size);
    // A bracket is that of a truncated line, to which this one was appended.
    const bool has_names =
        names == " - - " ||
        (names.ends_with(' ') && std::ranges::count(names, ' ') >= 3 && !names.contains('['));
    return ip_size != 0 && has_names ? "" : "the line does not start with IP IDENTITY USER";
  }

  std::string_view get_user(std::size_t row) const {
    std::string_view user = clients_[row].substr(ip_sizes_[row] + 1);
    user.remove_prefix(user.find(' ') + 1);
    return user.substr(0, user == R"("" )" ? 0 : user.size() - 1);
  }

  Column make_string_column(std::size_t row_count, Arena& arena, auto get_cell) const {
    const std::span cells = allocate_array<std::string_view>(arena, row_count);
    bool has_nulls = false;
    const std::uint64_t* const validity = build_validity(row_count, arena, [&](std::size_t row) {
      const std::string_view cell = get_cell(row);
      const bool is_null = cell == missing_log_field;
      cells[row] = is_null ? cell.substr(0, 0) : cell;
      has_nulls |= is_null;
      return !is_null;
    });
    if (has_backslash_)
      for (std::string_view& cell : cells) cell = decode_log_escapes(cell, arena);
    return {DataType::string, cells.data(), row_count, has_nulls ? validity : nullptr};
  }

  const TextBlock* block_ = nullptr;
  bool has_backslash_ = false;
  LogTimeParser time_parser_;

  /// `IP IDENTITY USER` and a space.
  Cells<std::string_view> clients_;
  Cells<std::size_t> ip_sizes_{};
  Cells<Timestamp> times_;
  Cells<std::string_view> requests_;
  /// These two are -1 if missing.
  Cells<std::int64_t> statuses_{};
  Cells<std::int64_t> byte_counts_{};
  Cells<std::string_view> referers_;
  Cells<std::string_view> agents_;
};

}  // namespace

const InputFormat& get_access_log_format() {
  static constexpr LineFormat<AccessLogParser> format;
  return format;
}

}  // namespace millrace
