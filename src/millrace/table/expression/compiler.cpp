// Translates syntax trees to a Program.
#include <algorithm>
#include <array>
#include <format>

#include "millrace/columnar/fixed_point.hpp"
#include "millrace/table/expression/conversion.hpp"
#include "millrace/table/expression/functions.hpp"
#include "millrace/table/expression/nearest_name.hpp"
#include "millrace/util/read_number.hpp"
#include "millrace/util/strings.hpp"

namespace millrace::expression {
namespace {

auto get_function_groups() {
  return std::array{get_arithmetic_functions(), get_comparison_functions(), get_logic_functions(),
                    get_math_functions(),       get_pattern_functions(),    get_string_functions(),
                    get_time_functions()};
}

std::string find_nearest_function(std::string_view name) {
  std::vector<std::string> names;
  for (const auto group : get_function_groups()) {
    for (const Function& function : group) {
      const std::vector<Token> tokens = split_tokens(function.name);
      if (tokens.size() == 2 && tokens[0].kind == Token::Kind::word && !tokens[0].is_keyword())
        names.emplace_back(function.name);
    }
  }
  return find_nearest_name(name, names);
}

std::optional<DataType> find_sql_type(std::string_view name) {
  using enum DataType;
  using Entry = std::pair<std::string_view, DataType>;
  static constexpr auto types = std::to_array<Entry>({{"boolean", boolean},
                                                      {"bool", boolean},
                                                      {"tinyint", int8},
                                                      {"smallint", int16},
                                                      {"integer", int32},
                                                      {"int", int32},
                                                      {"bigint", int64},
                                                      {"utinyint", uint8},
                                                      {"usmallint", uint16},
                                                      {"uinteger", uint32},
                                                      {"ubigint", uint64},
                                                      {"float", float32},
                                                      {"real", float32},
                                                      {"double", float64},
                                                      {"decimal", decimal},
                                                      {"numeric", decimal},
                                                      {"varchar", string},
                                                      {"text", string},
                                                      {"string", string},
                                                      {"date", date},
                                                      {"time", time},
                                                      {"timestamp", timestamp},
                                                      {"timestamptz", timestamp}});
  const auto* const entry = std::ranges::find(types, name, &Entry::first);
  return entry == types.end() ? std::nullopt : std::optional(entry->second);
}

/// Returns `[+-]DIGITS.DIGITS` as an exact decimal, if it has that form and fits in one.
std::optional<FixedPoint> parse_decimal_literal(std::string_view text) {
  const std::size_t point = text.find('.');
  if (point == std::string_view::npos || text.find_first_of("eE") != std::string_view::npos ||
      text.size() - point - 1 > FixedPoint::max_precision)
    return std::nullopt;
  return parse_fixed_point(text, static_cast<int>(text.size() - point - 1));
}

class Compiler {
 public:
  Compiler(Program& program, std::span<const Input> inputs) : builder_(program), inputs_(inputs) {}

  Operand compile_output(const Expression& expression) {
    text_ = expression.text;
    const Operand result = compile_node(expression.root);
    return result->is_untyped_null() ? convert_to(builder_, result, DataType::string) : result;
  }

  Operand compile_filter(const Expression& expression) {
    text_ = expression.text;
    return require_boolean(builder_, compile_node(expression.root));
  }

 private:
  using Kind = Syntax::Kind;

  /// Leaves the builder's location at `syntax`.
  Operand compile_node(const Syntax& syntax) {
    builder_.set_location(text_, syntax);
    switch (syntax.kind) {
      case Kind::column:
        return read_input(builder_, syntax.input_index, inputs_[syntax.input_index]);
      case Kind::number:
        return compile_number(syntax.text);
      case Kind::string:
      case Kind::shorthand_value:
        return builder_.add_string(syntax.text);
      case Kind::boolean:
        return builder_.add_constant(syntax.text == "true");
      case Kind::null:
        return builder_.add_untyped_null();
      case Kind::call:
        return compile_call(syntax);
      case Kind::cast:
      case Kind::try_cast:
        return compile_cast(syntax);
      case Kind::interval:
        break;
    }
    builder_.reject_call("an interval can only be added to or subtracted from a date or timestamp");
  }

  Operand add_decimal(const FixedPoint& value) {
    return builder_.add_constant(value, make_decimal_field(value.scale));
  }

  Operand add_number(const Number& number) {
    if (number.is_int64()) return builder_.add_constant(number.int64());
    return number.is_integer() ? builder_.add_constant(number)
                               : builder_.add_constant(number.to_double());
  }

  Operand compile_number(const std::string& text) {
    if (const auto value = parse_decimal_literal(text)) return add_decimal(*value);
    if (const Number number = read_number(text); !number.is_null()) return add_number(number);
    if (const auto value = parse_fixed_point(text, 0); value && is_integer_literal(text))
      return add_decimal(*value);
    builder_.reject_call(std::format("the number {} is out of range", printable(text, 60)));
  }

  /// Interprets the VALUE of the shorthand as a number or, if it is not one, as text.
  Operand compile_shorthand_value(const std::string& value, const Field& column) {
    if (is_temporal_type(column.type)) return builder_.add_string(value);
    const DecimalSeparator separator = column.decimal_separator;
    // A literal may have a decimal point even if its table has decimal commas.
    const bool may_have_point = separator == DecimalSeparator::comma && !value.contains(',');
    const auto number =
        parse_numeric_cell(value, may_have_point ? DecimalSeparator::either : separator);
    if (number && !number->is_null()) {
      const auto exact =
          column.type == DataType::decimal ? parse_decimal_literal(value) : std::nullopt;
      return exact ? add_decimal(*exact) : add_number(*number);
    }
    if (!number && number.error() == NumberError::ambiguous_decimal_separator) {
      builder_.reject_call(
          std::format("the operand '{0}' has either a decimal separator or a thousands separator; "
                      "omit the thousands separator, or write {0}0 for the fraction",
                      value));
    }
    if (!number && number.error() == NumberError::integer_overflow) {
      builder_.reject_call(std::format("the operand '{}' {}; quote it to compare it as text", value,
                                       describe_number_error(number.error())));
    }
    return builder_.add_string(value);
  }

  Operand compile_shorthand(const Syntax& call) {
    const Syntax& column = call.arguments.front();
    const std::string& value = call.arguments.back().text;
    Operand left = compile_node(column);
    builder_.set_location(text_, call.arguments.back());
    const Operand right = compile_shorthand_value(value, inputs_[column.input_index].field);
    builder_.set_location(text_, call);
    // An empty VALUE stands for a null of any type.
    if (value.empty() && left->get_type() != DataType::text)
      left = compile_coalesce(builder_, {convert_to(builder_, left, DataType::string), right});
    return compile_comparison(builder_, call.text, left, right);
  }

  Operand compile_interval(const Syntax& call, const Syntax& operand, const Syntax& interval) {
    const Operand timestamp = compile_node(operand);
    const Operand count = compile_node(interval.arguments.front());
    builder_.set_location(text_, call);
    return compile_interval_addition(builder_, timestamp, count, interval.text, call.text == "-");
  }

  const Function& resolve_function(const Syntax& call) const {
    const Function* const function = find_function(call.text);
    if (function == nullptr) {
      builder_.reject_call(std::format("there is no function '{}'; did you mean '{}'?",
                                       printable(call.text, 60), find_nearest_function(call.text)));
    }
    const std::size_t count = call.arguments.size();
    if (count < function->min_argument_count || count > function->max_argument_count) {
      const bool has_too_few = count < function->min_argument_count;
      builder_.reject_call(std::format(
          "{}() takes at {} {} argument(s), not {}", call.text, has_too_few ? "least" : "most",
          has_too_few ? function->min_argument_count : function->max_argument_count, count));
    }
    return *function;
  }

  Operand compile_call(const Syntax& call) {
    const Function& function = resolve_function(call);
    const Syntax& first = call.arguments.front();
    const Syntax& last = call.arguments.back();
    if (last.kind == Kind::shorthand_value) return compile_shorthand(call);
    if (last.kind == Kind::interval && (call.text == "+" || call.text == "-"))
      return compile_interval(call, first, last);
    if (first.kind == Kind::interval && call.text == "+")
      return compile_interval(call, last, first);

    const bool was_conditional = builder_.is_conditional;
    builder_.is_conditional |= call.text.ends_with("case");
    Operands operands;
    for (const Syntax& argument : call.arguments) operands.push_back(compile_node(argument));
    builder_.set_location(text_, call);
    const Operand result =
        !function.accepts_null && std::ranges::any_of(operands, &Node::is_untyped_null)
            ? builder_.add_untyped_null()
            : function.compile(builder_, operands);
    builder_.is_conditional = was_conditional;
    return result;
  }

  Field resolve_type(const Syntax& cast) const {
    const auto type = find_sql_type(cast.text);
    if (!type) builder_.reject_call(std::format("there is no type '{}'", printable(cast.text, 60)));
    const std::size_t parameter_count = cast.arguments.size() - 1;
    if (type != DataType::decimal) {
      // As in DuckDB, the length of a VARCHAR has no effect.
      if (parameter_count > (type == DataType::string ? 1 : 0))
        builder_.reject_call(std::format("the type {} has no parameters", cast.text));
      return cast.text == "timestamptz" ? make_timestamp_field("", "UTC") : Field{"", *type};
    }
    if (parameter_count == 0) return make_decimal_field(3, 18);
    const int precision = parse_number<int>(cast.arguments[1].text).value_or(0);
    const int scale =
        parameter_count == 1 ? 0 : parse_number<int>(cast.arguments[2].text).value_or(-1);
    if (parameter_count > 2 || precision < 1 || precision > FixedPoint::max_precision ||
        scale < 0 || scale > precision)
      builder_.reject_call("DECIMAL(PRECISION, SCALE) requires 0 <= SCALE <= PRECISION <= 38");
    return make_decimal_field(scale, precision);
  }

  Operand compile_cast(const Syntax& cast) {
    const Field target = resolve_type(cast);
    const Operand operand = compile_node(cast.arguments.front());
    builder_.set_location(text_, cast);
    return convert_to(builder_, operand, target,
                      cast.kind == Kind::cast ? OnInvalid::fail : OnInvalid::yield_null);
  }

  Builder builder_;
  std::span<const Input> inputs_;
  std::string_view text_;
};

}  // namespace

const Function* find_function(std::string_view name) {
  for (const auto group : get_function_groups()) {
    const auto function = std::ranges::find(group, name, &Function::name);
    if (function != group.end()) return &*function;
  }
  return nullptr;
}

Program compile_program(std::span<const Input> inputs, std::span<const Expression> filters,
                        std::span<const Expression> outputs) {
  Program program;
  Compiler compiler(program, inputs);
  for (const Expression& filter : filters) add_filter(program, compiler.compile_filter(filter));
  for (const Expression& output : outputs)
    program.outputs.push_back(compiler.compile_output(output));
  return program;
}

}  // namespace millrace::expression
