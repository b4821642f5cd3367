// check_expression(), which runs the parser, the compiler and the evaluator of expressions.
#include <array>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "fuzz/checks.hpp"
#include "millrace/columnar/cast.hpp"
#include "millrace/table/expression/evaluator.hpp"
#include "millrace/table/expression/shorthand.hpp"
#include "millrace/util/error.hpp"

namespace millrace::fuzz {
namespace {

constexpr std::size_t sample_row_count = 4;

template <class T>
using SampleCells = std::array<T, sample_row_count>;

/// Returns columns whose last row is null. Their names are the letters from `a` on.
std::vector<Column> make_sample_columns() {
  static constexpr std::uint64_t validity = 0b0111;
  static constexpr SampleCells<std::int64_t> integers{0, -7, INT64_MIN};
  static constexpr SampleCells<double> floats{-0.0, 2.5, 1e308};
  static constexpr SampleCells<FixedPoint> decimals{{{0, 2}, {-125, 2}, {INT64_MAX, 2}}};
  static constexpr SampleCells<std::string_view> strings{"", "Größe, a%", "\x80\xE3\x80"};
  static constexpr SampleCells<std::string_view> texts{"12", " 1.5", "2027-01-31"};
  static constexpr SampleCells<Date> dates{{{0}, {20'849}, {INT32_MIN}}};
  static constexpr SampleCells<Timestamp> timestamps{{{-1, 5000}, {1'801'403'736}, {1LL << 50}}};
  static constexpr SampleCells<bool> flags{true, false, true};
  const auto make_column = [](DataType type, const auto& cells) {
    return Column(type, cells.data(), cells.size(), &validity);
  };
  using enum DataType;
  return {make_column(int64, integers),       make_column(float64, floats),
          make_column(decimal, decimals),     make_column(string, strings),
          make_column(text, texts),           make_column(date, dates),
          make_column(timestamp, timestamps), make_column(boolean, flags)};
}

expression::Expression parse_sample_condition(std::string_view text, std::size_t column_count) {
  const auto is_column = [&](const std::string& name) {
    return name.size() == 1 && static_cast<std::size_t>(name.front() - 'a') < column_count;
  };
  const auto shorthand_column = expression::find_shorthand_column(text, is_column);
  expression::Expression parsed =
      shorthand_column ? expression::parse_shorthand(text, *shorthand_column, is_column)
                       : expression::parse_expression(text);
  parsed.root.for_each_column([&](expression::Syntax& column) {
    column.input_index =
        is_column(column.text) ? static_cast<std::size_t>(column.text[0] - 'a') : 0;
  });
  return parsed;
}

/// Returns the value in `row`, or nullopt if one of the selected rows of `batch` is rejected.
std::optional<std::string> evaluate_sample_row(const expression::Program& program,
                                               const RecordBatch& batch, std::size_t row) {
  Arena arena;
  expression::Evaluator evaluator(program);
  evaluator.begin_batch(batch, arena);
  try {
    const Column result = evaluator.evaluate_output(0, evaluator.apply_filters());
    return (result.is_null(row) ? "null " : "") + std::string(cast_to_text(result, arena)[row]);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

void check_expression(std::string_view bytes) {
  const std::vector<Column> columns = make_sample_columns();
  Schema schema;
  std::vector<expression::Input> inputs;
  for (const Column& column : columns) {
    const int scale = column.type() == DataType::decimal ? 2 : 0;
    inputs.push_back(
        {schema.fields.emplace_back(Field{.name = "", .type = column.type(), .scale = scale})});
  }
  expression::Program program;
  try {
    program = expression::compile_program(
        inputs, {}, std::array{parse_sample_condition(bytes, columns.size())});
  } catch (const UsageError&) {
    return;
  }
  const RecordBatch batch{.schema = &schema, .columns = columns, .row_count = sample_row_count};
  for (std::uint16_t row = 0; row < sample_row_count; ++row) {
    RecordBatch single = batch;
    single.selection = std::span(&row, 1);
    const auto expected = evaluate_sample_row(program, single, row);
    const auto actual = evaluate_sample_row(program, batch, row);
    if (actual && actual != expected)
      throw std::logic_error("the value of an expression depends on the other rows of its batch");
  }
}

}  // namespace millrace::fuzz
