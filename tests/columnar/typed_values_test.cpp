// Text, casts, encodings and unification of the types beyond numbers and strings.
#include <gtest/gtest.h>

#include <chrono>
#include <limits>

#include "millrace/columnar/batch_codec.hpp"
#include "millrace/columnar/cast.hpp"
#include "millrace/columnar/fixed_point.hpp"
#include "millrace/columnar/json_text.hpp"
#include "millrace/columnar/nested.hpp"
#include "millrace/columnar/row_codec.hpp"
#include "millrace/columnar/sort_key_encoder.hpp"
#include "millrace/columnar/temporal.hpp"
#include "millrace/util/error.hpp"

namespace millrace {
namespace {

constexpr double positive_infinity = std::numeric_limits<double>::infinity();
constexpr Int128 max_unscaled = get_power_of_ten(FixedPoint::max_precision) - 1;

std::string format_cell(const Column& column, std::size_t row = 0) {
  if (column.is_null(row)) return "null";
  Arena arena;
  return std::string(cast_to_text(column, arena)[row]);
}

template <class T>
std::string format_value(const std::optional<T>& value) {
  return value ? format_cell({data_type_of<T>, &*value, 1}) : "invalid";
}

std::string format_json(const Column& column) {
  Buffer json;
  append_json_value(column, 0, json);
  return std::string(json.view());
}

Field make_decimal_field(int precision, int scale) {
  return {.name = "", .type = DataType::decimal, .precision = precision, .scale = scale};
}

std::string cast_cell(const Column& column, const Field& target) {
  Arena arena;
  bool is_invalid = false;
  const Column result = cast_column(column, target, arena, [&](std::size_t) { is_invalid = true; });
  EXPECT_EQ(result.type(), target.type);
  return is_invalid ? "invalid" : format_cell(result);
}

std::string cast_text(std::string_view text, const Field& target) {
  return cast_cell({DataType::text, &text, 1}, target);
}

/// Checks both codecs. `values` must be strictly ascending.
template <class T>
void check_encodings(std::initializer_list<T> values, DataType type = data_type_of<T>) {
  const Column column(type, values.begin(), values.size());
  const Schema schema{{{"a", type}, {"b", type}}};
  BatchEncoder encoder;
  BatchDecoder decoder(schema);
  const RecordBatch decoded =
      decoder.decode_rows(encoder.encode_rows(std::array{column, column}, column.size()));
  ASSERT_EQ(decoded.row_count, column.size());
  std::string previous_key(1, '\0');
  for (std::size_t row = 0; row < column.size(); ++row) {
    const std::string expected = format_cell(column, row);
    SCOPED_TRACE(expected);
    EXPECT_EQ(format_cell(decoded.columns[1], row), expected);
    Buffer key;
    encode_ordered_cell(column, row, key);
    EXPECT_LT(std::exchange(previous_key, key.view()), key.view());
    Arena scratch;
    ScalarBuffer buffer;
    Decoder input(key.view(), scratch);
    EXPECT_EQ(format_cell(decode_ordered_cell(input, type, buffer)), expected);
    EXPECT_TRUE(input.done());
  }
}

TEST(TemporalTest, AgreesWithTheStandardCalendar) {
  for (int days = -800'000; days < 3'000'000; days += 97) {
    const std::chrono::year_month_day expected{std::chrono::sys_days(std::chrono::days(days))};
    const CivilDate date = to_civil_date(days);
    ASSERT_EQ(date.year, int{expected.year()});
    ASSERT_EQ(static_cast<unsigned>(date.month), unsigned{expected.month()});
    ASSERT_EQ(static_cast<unsigned>(date.day), unsigned{expected.day()});
    ASSERT_EQ(parse_date(format_value(std::optional(Date{days}))), Date{days});
  }
}

TEST(TemporalTest, ParsesTheUsualSpellings) {
  const std::vector<std::pair<std::string_view, std::string_view>> cases{
      {"2027-01-31", "2027-01-31 00:00:00"},
      {"2027/1/5 7:05", "2027-01-05 07:05:00"},
      {"2028-02-29T13:55:36.250Z", "2028-02-29 13:55:36.25+00"},
      {"1969-12-31 23:59:59.1234567891", "1969-12-31 23:59:59.123456789"},
      {"2027-01-01T00:30:00+05:30", "2026-12-31 19:00:00+00"},
      {"2027-01-01 00:00:00+00", "2027-01-01 00:00:00+00"},
      {"20270131T135536-0200", "2027-01-31 15:55:36+00"},
      {"10/Oct/2027:13:55:36 -0700", "2027-10-10 20:55:36+00"},
      {"Sun, 31 Jan 2027 13:55:36 GMT", "2027-01-31 13:55:36+00"},
      {"1 Feb 2027 20:00 PST", "2027-02-02 04:00:00+00"},
      {"January 31, 2027 12:05 AM", "2027-01-31 00:05:00"},
      {"9999-12-31 23:59:59", "9999-12-31 23:59:59"}};
  for (const auto& [text, expected] : cases)
    EXPECT_EQ(format_value(parse_timestamp(text)), expected) << text;
  EXPECT_EQ(format_value(parse_time("07:05:03.5")), "07:05:03.5");
}

TEST(TemporalTest, RejectsOtherText) {
  for (const char* text :
       {"", "2027", "2027-02-29", "2100-02-29", "2027-04-31", "2027-13-01", "2027-01/02",
        "2027-01-01 25:00", "2027-01-01 10:61", "2027-01-01T", "2027-01-01 10:00 XYZ",
        "2027-01-01 10:00+1", "31 Foo 2027", "01/02/2027"})
    EXPECT_FALSE(parse_timestamp(text)) << text;
  EXPECT_FALSE(parse_date("2027-01-01 10:00"));
  EXPECT_TRUE(describe_timestamp_error("01/02/2027").contains("ambiguous"));
  EXPECT_FALSE(describe_timestamp_error("2027-02-29").contains("ambiguous"));
}

TEST(FixedPointTest, ParsesAndRoundsExactly) {
  EXPECT_EQ(format_value(parse_fixed_point("-0.005", 2)), "-0.01");
  EXPECT_EQ(format_value(parse_fixed_point("0.0004", 2)), "0.00");
  EXPECT_EQ(format_value(parse_fixed_point("1.5e3", 1)), "1500.0");
  EXPECT_EQ(format_value(parse_fixed_point(std::string(38, '9'), 0)), std::string(38, '9'));
  EXPECT_EQ(format_value(parse_fixed_point(std::string(38, '9') + ".5", 0)), "invalid");
  EXPECT_EQ(format_value(parse_fixed_point("1e38", 0)), "invalid");
  EXPECT_EQ(format_value(rescale({-125, 2}, 1)), "-1.3");
  EXPECT_EQ(format_value(rescale({max_unscaled, 0}, 1)), "invalid");
  EXPECT_EQ(to_double({max_unscaled, 37}), 10.0);
  EXPECT_EQ(to_double({-1, 1}), -0.1);
  EXPECT_TRUE(std::is_eq(compare_fixed_points({15, 1}, {1500, 3})));
  EXPECT_TRUE(std::is_lt(compare_fixed_points({-max_unscaled, 0}, {-max_unscaled, 38})));
}

TEST(CastColumnTest, ConvertsOrReportsEachCell) {
  EXPECT_EQ(cast_text(" 2.5 ", {"", DataType::int8}), "3");
  EXPECT_EQ(cast_text("128", {"", DataType::int8}), "invalid");
  EXPECT_EQ(cast_text("NA", {"", DataType::float64}), "null");
  EXPECT_EQ(cast_text("", {"", DataType::string}), "null");
  EXPECT_EQ(cast_text("False", {"", DataType::boolean}), "FALSE");
  EXPECT_EQ(cast_text("12345678901234567.89", make_decimal_field(20, 3)), "12345678901234567.890");
  EXPECT_EQ(cast_text("100", make_decimal_field(4, 2)), "invalid");
  EXPECT_EQ(cast_text("1969-12-31 23:00", {"", DataType::date}), "1969-12-31");
  EXPECT_EQ(cast_text("a\"\xFF", {"", DataType::binary}), R"(a\x22\xFF)");
  EXPECT_EQ(cast_text("a", {"", DataType::json}), R"("a")");
  ScalarBuffer buffer;
  EXPECT_EQ(cast_cell(buffer.set_value(DataType::float64, 2.5), {"", DataType::int32}), "2");
  EXPECT_EQ(cast_cell(buffer.set_value(DataType::float64, 1e300), {"", DataType::float32}),
            "invalid");
  const Column date = buffer.set_value(DataType::date, Date{1});
  EXPECT_EQ(cast_cell(date, {"", DataType::timestamp}), "1970-01-02 00:00:00");
  Arena arena;
  EXPECT_THROW(cast_column(date, {"", DataType::int32}, arena), Error);
}

TEST(JsonTextTest, IsAlwaysValid) {
  ScalarBuffer buffer;
  const auto format_bytes = [&](DataType type, std::string_view text) {
    return format_json(buffer.set_value(type, text));
  };
  EXPECT_EQ(
      format_bytes(DataType::string, "a string of over 16 bytes\"\\\n\x01é\xED\xA0\x80\xC0\x80"),
      "\"a string of over 16 bytes\\\"\\\\\\n\\u0001é\\ud800\uFFFD\uFFFD\"");
  EXPECT_EQ(format_bytes(DataType::binary, "\xFF"), R"("\\xFF")");
  EXPECT_EQ(format_bytes(DataType::json, R"([NaN,"\"NaN",-Infinity])"), R"([null,"\"NaN",null])");
  EXPECT_EQ(format_json(buffer.set_value(DataType::float64, 2.0)), "2.0");
  EXPECT_EQ(format_json(buffer.set_value(DataType::float64, positive_infinity)), "null");
}

TEST(NestedTest, PrintsAsJson) {
  NestedWriter writer;
  writer.begin_container(NestedKind::structure);
  writer.append_name("list");
  writer.begin_container(NestedKind::list);
  writer.append_value(FixedPoint{-50, 2});
  writer.append_null();
  writer.begin_container(NestedKind::list);
  writer.end_container();
  writer.end_container();
  writer.append_name("map");
  writer.begin_container(NestedKind::map);
  writer.append_value(7);
  writer.append_value(Date{0});
  writer.end_container();
  writer.end_container();
  Arena arena;
  const std::string_view value = writer.finish_value(arena);
  EXPECT_EQ(format_cell({DataType::nested, &value, 1}),
            R"({"list":[-0.50,null,[]],"map":{"7":"1970-01-01"}})");
}

TEST(CellEncodingTest, PreservesValuesAndOrder) {
  check_encodings<bool>({false, true});
  check_encodings<std::uint8_t>({0, 127, 128, 255});
  check_encodings<std::int64_t>(
      {INT64_MIN, -(1LL << 47) - 1, -129, -128, -1, 0, 128, (1LL << 47) - 1, 1LL << 47, INT64_MAX});
  check_encodings<std::uint64_t>({0, 1ULL << 63, UINT64_MAX});
  check_encodings<double>({-positive_infinity, -1.5, 0, 1e-300, positive_infinity});
  check_encodings<Number>({Number(-1e40), Number(0.5), Number(INT64_MAX - 1), Number(UINT64_MAX)});
  check_encodings<FixedPoint>(
      {{-max_unscaled, 3}, {INT64_MIN, 3}, {5, 3}, {Int128{INT64_MAX} + 1, 3}, {max_unscaled, 3}});
  check_encodings<Date>({{INT32_MIN}, {-1}, {INT32_MAX}});
  check_encodings<Time>({{0}, {86'399'999'999'999}});
  check_encodings<Timestamp>({{INT64_MIN}, {-1, 999'999'999, true}, {0, 0, true}, {0, 1, true}});
  using namespace std::literals;
  check_encodings<std::string_view>({""sv, "\0"sv, "\0\0"sv, "a"sv, "\xFF"sv}, DataType::binary);
}

TEST(CellEncodingTest, IntegerKeysOrderAnyNumber) {
  const std::array numbers{Number(),           Number(-positive_infinity),
                           Number(-1e19),      Number(INT64_MIN),
                           Number(-1),         Number(-0.5),
                           Number(0),          Number(0.25),
                           Number(1.0),        Number(INT64_MAX),
                           Number(UINT64_MAX), Number(1e30)};
  SortKeyEncoder encoder;
  for (const Number& number : numbers) {
    encoder.append_integer(number);
    encoder.end_key();
  }
  const auto keys = encoder.finish_keys();
  EXPECT_EQ(std::ranges::adjacent_find(keys, std::greater_equal{}), keys.end());
  Arena scratch;
  for (std::size_t i = 0; i < keys.size(); ++i)
    EXPECT_EQ(SortKeyDecoder(keys[i], scratch).format_integer(), to_canonical_text(numbers[i]));
}

TEST(BatchCodecTest, EndsABatchWhereATypeChanges) {
  ScalarBuffer buffer;
  std::array<Buffer, 2> encoded;
  encode_cell(buffer.set_value(DataType::int32, 7), 0, encoded[0]);
  encode_cell(buffer.set_value(DataType::float64, 0.5), 0, encoded[1]);
  const std::array<std::string_view, 3> rows{"", encoded[0].view(), encoded[1].view()};
  const Schema schema{{{"a", DataType::text}}};
  BatchDecoder decoder(schema);
  const RecordBatch batch = decoder.decode_rows(rows);
  ASSERT_EQ(batch.row_count, 2);
  EXPECT_EQ(format_cell(batch.columns[0], 0), "null");
  EXPECT_EQ(format_cell(batch.columns[0], 1), "7");
  EXPECT_EQ(format_cell(decoder.decode_rows(std::span(rows).last(1)).columns[0]), "0.5");
}

TEST(UnifyFieldsTest, WidensWithoutLoss) {
  const auto unify = [](const Field& left, const Field& right) {
    const auto describe = [](const std::optional<Field>& field) {
      return field ? describe_type(*field) : "conflict";
    };
    EXPECT_EQ(describe(unify_fields(left, right)), describe(unify_fields(right, left)));
    return describe(unify_fields(left, right));
  };
  using enum DataType;
  EXPECT_EQ(unify({"", int8}, {"", int32}), "int32");
  EXPECT_EQ(unify({"", int8}, {"", uint16}), "int32");
  EXPECT_EQ(unify({"", int64}, {"", uint8}), "int64");
  EXPECT_EQ(unify({"", int8}, {"", uint64}), "number");
  EXPECT_EQ(unify({"", int16}, {"", float32}), "float32");
  EXPECT_EQ(unify({"", int32}, {"", float32}), "float64");
  EXPECT_EQ(unify({"", int64}, {"", float64}), "number");
  EXPECT_EQ(unify({"", int32}, make_decimal_field(5, 2)), "decimal(12,2)");
  EXPECT_EQ(unify(make_decimal_field(38, 0), make_decimal_field(5, 2)), "conflict");
  EXPECT_EQ(unify({"", date}, {"", timestamp}), "timestamp[us]");
  EXPECT_EQ(unify({"", timestamp}, make_timestamp_field("", "UTC")), "conflict");
  EXPECT_EQ(unify({"", int32}, {"", string}), "conflict");
  EXPECT_EQ(unify({"", int32}, {.name = "", .type = string, .has_only_nulls = true}), "int32");

  Field left{.name = "s", .type = nested, .nested_kind = NestedKind::structure};
  Field right = left;
  left.details->children = {{"a", int8}};
  right.details->children = {{"b", string}, {"a", int16}};
  const auto unified = deserialize<Field>(serialize(unify_fields(left, right).value()));
  EXPECT_EQ(describe_type(unified), "struct<a: int16, b: string>");
}

}  // namespace
}  // namespace millrace
