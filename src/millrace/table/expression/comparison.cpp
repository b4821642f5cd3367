// The comparison operators, BETWEEN and IN, and the predicates that a scan derives from them.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <compare>
#include <format>
#include <ranges>

#include "millrace/columnar/cast.hpp"
#include "millrace/columnar/fixed_point.hpp"
#include "millrace/columnar/temporal.hpp"
#include "millrace/table/expression/conversion.hpp"
#include "millrace/table/expression/functions.hpp"
#include "millrace/table/expression/kernel.hpp"
#include "millrace/util/strings.hpp"

namespace millrace::expression {
namespace {

/// In the order of ScanPredicate::Comparison.
constexpr auto comparison_names =
    std::to_array<std::string_view>({"=", "!=", "<", "<=", ">", ">="});

/// The truth table of a comparison operator.
class Comparison {
 public:
  explicit Comparison(std::string_view name)
      : accepted_orders_((name.contains('<') || name == "!=" ? 1U : 0U) |
                         (name.contains('=') && name != "!=" ? 2U : 0U) |
                         (name.contains('>') || name == "!=" ? 4U : 0U)) {}

  /// `order` is -1, 0 or 1.
  bool accepts_order(int order) const { return (accepted_orders_ >> (order + 1) & 1) != 0; }
  bool is_equality() const { return accepts_order(-1) == accepts_order(1); }

 private:
  unsigned accepted_orders_;
};

/// Returns the operator that gives the same result for swapped operands.
std::string mirror_comparison(std::string_view name) {
  std::string mirrored(name);
  if (name.front() == '<' || name.front() == '>')
    mirrored.front() = name.front() == '<' ? '>' : '<';
  return mirrored;
}

int to_sign(std::partial_ordering order) {
  return static_cast<int>(std::is_gt(order)) - static_cast<int>(std::is_lt(order));
}

/// Returns -1, 0 or 1. As in DuckDB, NaN equals itself and exceeds all other numbers.
template <class T>
[[gnu::always_inline]] inline int compare_cells(const T& left, const T& right) {
  if constexpr (std::is_same_v<T, FixedPoint>) {
    return to_sign(left.scale == right.scale ? left.unscaled <=> right.unscaled
                                             : compare_fixed_points(left, right));
  } else if constexpr (std::is_same_v<T, Number>) {
    if (left.is_int64() && right.is_int64()) return compare_cells(left.int64(), right.int64());
    if (left.is_integer() || right.is_integer()) {
      const std::partial_ordering order = left <=> right;
      if (order != std::partial_ordering::unordered) return to_sign(order);
    }
    return compare_cells(left.to_double(), right.to_double());
  } else if constexpr (std::is_arithmetic_v<T>) {
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isunordered(left, right)) [[unlikely]]
        return compare_cells(std::isnan(left), std::isnan(right));
    }
    return static_cast<int>(left > right) - static_cast<int>(left < right);
  } else {
    return to_sign(left <=> right);
  }
}

/// Calls `visitor.operator()<T>()` with the cell type of a result of coerce_operands().
Kernel visit_comparable_type(DataType type, auto visitor) {
  return visit_type(type, [&]<class T> -> Kernel {
    if constexpr (!std::is_integral_v<T> || std::is_same_v<T, std::int64_t>) {
      return visitor.template operator()<T>();
    } else {
      std::unreachable();
    }
  });
}

/// A float32 cell is compared with a constant at its own precision, so that it equals 0.1.
Kernel make_number_constant_kernel(Comparison comparison, const Number& constant) {
  const Number rounded(static_cast<float>(constant.to_double()));
  return make_kernel<Number>([=](Cursor, const Number& cell) {
    return comparison.accepts_order(
        compare_cells(cell, cell.kind() == Number::Kind::float32 ? rounded : constant));
  });
}

Kernel make_comparison_kernel(Comparison comparison, Operand right) {
  const DataType type = right->get_type();
  if (type == DataType::number && right->is_valid_constant())
    return make_number_constant_kernel(comparison, right->get_constant<Number>());
  if (is_variable_size(type) && comparison.is_equality()) {
    return make_kernel<std::string_view, std::string_view>(
        [expected = comparison.accepts_order(0)](Cursor, std::string_view first,
                                                 std::string_view second) {
          return (first == second) == expected;
        });
  }
  return visit_comparable_type(type, [=]<class T> {
    return make_kernel<T, T>([=](Cursor, const T& first, const T& second) {
      return comparison.accepts_order(compare_cells(first, second));
    });
  });
}

std::optional<Timestamp> parse_time_constant(Operand operand) {
  if (!is_string_like(operand->get_type()) || !operand->is_valid_constant()) return std::nullopt;
  return parse_timestamp(operand->get_constant<std::string_view>());
}

/// Whether `text` has the punctuation of `YYYY-MM-DD` or `YYYY-MM-DD HH:MM:SS`.
bool has_iso_layout(std::string_view text) {
  return (text.size() == 10 || (text.size() == 19 && text[13] == ':' && text[16] == ':')) &&
         text[4] == '-' && text[7] == '-';
}

/// Compares the first 10 bytes. For two strings with has_iso_layout(), a result other than 0 is
/// their order both as times and as bytes, so they need not be parsed.
int compare_iso_dates(std::string_view left, std::string_view right) {
  const auto load_date = [](std::string_view text) {
    return Uint128{std::byteswap(load<std::uint64_t>(text.data()))} << 16 |
           std::byteswap(load<std::uint16_t>(text.data() + 8));
  };
  return static_cast<int>(load_date(left) > load_date(right)) -
         static_cast<int>(load_date(left) < load_date(right));
}

/// Compares strings with a constant that spells the time `constant`.
Kernel make_time_spelling_kernel(Comparison comparison, std::string_view spelling,
                                 Timestamp constant) {
  return make_kernel<std::string_view>([=, is_iso = has_iso_layout(spelling)](
                                           Cursor, std::string_view cell) {
    if (const int order = is_iso && has_iso_layout(cell) ? compare_iso_dates(cell, spelling) : 0)
      return comparison.accepts_order(order);
    const auto time = parse_timestamp(cell);
    return comparison.accepts_order(time ? compare_cells(*time, constant)
                                         : compare_cells(cell, spelling));
  });
}

/// Returns the order of two untyped cells of which at most one is a number.
[[gnu::noinline]] int compare_non_numeric_cells(Cursor cursor, Comparison comparison,
                                                const std::array<std::string_view, 2>& cells,
                                                bool has_number) {
  if (has_iso_layout(cells[0]) && has_iso_layout(cells[1])) {
    if (const int order = compare_iso_dates(cells[0], cells[1])) return order;
  }
  // Byte order would be wrong for a number that failed to parse, and undefined against a number.
  for (std::size_t i = 0; !comparison.is_equality() && i < cells.size(); ++i) {
    const auto separator =
        cursor.frame.evaluator.get_decimal_separator(*cursor.frame.node.arguments[i]);
    const auto number = parse_numeric_cell(cells[i], separator);
    if (!number && (has_number || number.error() != NumberError::not_a_number))
      cursor.reject_argument(i, describe_number_error(number.error()));
  }
  const auto left_time = parse_timestamp(cells[0]);
  const auto right_time = left_time ? parse_timestamp(cells[1]) : std::nullopt;
  return right_time ? compare_cells(*left_time, *right_time) : compare_cells(cells[0], cells[1]);
}

bool is_nan(const Number& number) { return !number.is_integer() && std::isnan(number.to_double()); }

/// Compares two untyped columns as numbers, as times or as bytes, depending on each row's cells.
Operand compare_untyped_columns(Builder& builder, std::string_view name, Operand left,
                                Operand right) {
  return builder.add_operation(
      std::format("untyped {}", name), DataType::boolean,
      {left, right, parse_numbers_leniently(builder, left),
       parse_numbers_leniently(builder, right)},
      make_kernel<std::string_view, std::string_view, Number, Number>(
          [comparison = Comparison(name)](Cursor cursor, const std::string_view& left_cell,
                                          const std::string_view& right_cell,
                                          const Number& left_number, const Number& right_number) {
            const bool is_left_numeric = !is_nan(left_number);
            const bool is_right_numeric = !is_nan(right_number);
            if (is_left_numeric && is_right_numeric) [[likely]]
              return comparison.accepts_order(compare_cells(left_number, right_number));
            return comparison.accepts_order(compare_non_numeric_cells(
                cursor, comparison, {trim_whitespace(left_cell), trim_whitespace(right_cell)},
                is_left_numeric || is_right_numeric));
          }));
}

/// Returns the string that is compared with `other`. Against a constant, an untyped cell is
/// trimmed, and is not null for being empty if the constant is empty too.
Operand prepare_string(Builder& builder, Operand operand, Operand other) {
  if (!is_untyped(operand->get_type()) || !other->is_valid_constant())
    return convert_to(builder, operand, DataType::string);
  const auto constant = other->get_constant<std::string_view>();
  if (trim_whitespace(constant) != constant) return convert_to(builder, operand, DataType::string);
  const bool keeps_empty = constant.empty();
  return builder.add_operation(
      std::format("trim cell {}", keeps_empty), DataType::string, {operand},
      make_kernel<std::string_view>([keeps_empty](Cursor cursor, std::string_view cell) {
        cell = trim_whitespace(cell);
        return cell.empty() && !keeps_empty ? cursor.yield_null<std::string_view>() : cell;
      }));
}

/// Returns the number that is compared with `other`. A cell that is not a number is unequal to
/// every number, and cannot be ordered.
Operand prepare_number(Builder& builder, Operand operand, Operand other, bool is_equality) {
  const DataType type = operand->get_type();
  if (type == DataType::boolean || (is_string_like(type) && other->get_type() == DataType::boolean))
    return convert_to(builder, convert_to(builder, operand, DataType::boolean), DataType::int64);
  if (!is_string_like(type) || operand->constant) return require_numeric(builder, operand);
  return is_equality ? parse_numbers_leniently(builder, operand)
                     : convert_to(builder, operand, DataType::number);
}

using OperandPair = std::pair<Operand, Operand>;

OperandPair coerce_numbers(Builder& builder, Operand left, Operand right) {
  using enum DataType;
  const auto has_type = [&](DataType type) {
    return left->get_type() == type || right->get_type() == type;
  };
  Field common = get_common_numeric_field(left->field, right->field);
  if (is_float_type(left->get_type()) && right->constant) {
    if (right->get_type() != float64 || !right->is_valid_constant() ||
        std::abs(right->get_constant<double>()) <= std::numeric_limits<float>::max())
      common = left->field;
  } else if (has_type(number) || (has_type(int64) && is_float_type(common.type))) {
    common = make_field(number);  // It compares an integer with a float exactly.
  }
  // Decimals of different scales are comparable, but those of one scale are faster to compare.
  const auto convert = [&](Operand operand) {
    if (common.type != decimal) return convert_to(builder, operand, common);
    if (operand->constant) {
      const Operand scaled = convert_to(builder, operand, common, OnInvalid::yield_null);
      if (scaled->is_valid_constant()) return scaled;
    }
    return convert_to(builder, operand, make_decimal_field(operand->field.scale));
  };
  return {convert(left), convert(right)};
}

OperandPair coerce_times(Builder& builder, Operand left, Operand right) {
  if (left->get_type() == DataType::time || right->get_type() == DataType::time) {
    const Field time{.name = "", .type = DataType::time, .time_unit = TimeUnit::nanosecond};
    return {convert_to(builder, left, time), convert_to(builder, right, time)};
  }
  if (left->get_type() == DataType::date && right->get_type() == DataType::date)
    return {left, right};
  const Operand timestamp = require_timestamp(builder, right);
  if (left->get_type() == DataType::date && timestamp->is_valid_constant()) {
    const auto& value = timestamp->get_constant<Timestamp>();
    if (value.seconds % seconds_per_day == 0 && value.nanoseconds == 0)
      return {left, convert_to(builder, timestamp, DataType::date)};
  }
  return {require_timestamp(builder, left), timestamp};
}

/// Converts both operands to one type. Only `right` may be the only constant.
OperandPair coerce_operands(Builder& builder, Operand left, Operand right, bool is_equality) {
  const DataType left_type = left->get_type();
  const DataType right_type = right->get_type();
  if (is_string_like(left_type) && is_string_like(right_type))
    return {prepare_string(builder, left, right), prepare_string(builder, right, left)};
  if (left_type == DataType::nested) builder.reject_type(left, "a scalar");
  if (is_temporal_type(left_type) || is_temporal_type(right_type))
    return coerce_times(builder, left, right);
  if (left_type == DataType::binary || right_type == DataType::binary) {
    return {convert_to(builder, left, DataType::binary),
            convert_to(builder, right, DataType::binary)};
  }
  const Operand left_number = prepare_number(builder, left, right, is_equality);
  return coerce_numbers(builder, left_number, prepare_number(builder, right, left, is_equality));
}

Operand compile_operator(Builder& builder, const Operands& operands) {
  return compile_comparison(builder, builder.get_call_name(), operands[0], operands[1]);
}

Operand compile_between(Builder& builder, const Operands& operands) {
  return compile_and(builder, {compile_comparison(builder, ">=", operands[0], operands[1]),
                               compile_comparison(builder, "<=", operands[0], operands[2])});
}

/// `operands` are the value and then constants of its type.
Kernel make_membership_kernel(const Operands& operands) {
  return visit_comparable_type(operands.front()->get_type(), [&]<class T> {
    std::vector<T> members;
    for (const Operand operand : operands | std::views::drop(1))
      members.push_back(operand->get_constant<T>());
    constexpr auto is_less = [](const T& left, const T& right) {
      return compare_cells(left, right) < 0;
    };
    std::ranges::sort(members, is_less);
    return make_kernel<T>([members = std::move(members), is_less](Cursor, const T& cell) {
      return std::ranges::binary_search(members, cell, is_less);
    });
  });
}

/// The constants that convert the value in the same way form one binary search.
Operand compile_in(Builder& builder, const Operands& operands) {
  const Operand value = operands.front();
  Operands alternatives;
  std::vector<Operands> sets;
  for (const Operand member : operands | std::views::drop(1)) {
    if (value->constant || !member->is_valid_constant() || parse_time_constant(member)) {
      alternatives.push_back(compile_comparison(builder, "=", value, member));
      continue;
    }
    const auto [left, right] = coerce_operands(builder, value, member, true);
    if (!right->is_valid_constant()) {
      alternatives.push_back(builder.add_null(make_field(DataType::boolean)));
      continue;
    }
    auto set = std::ranges::find(sets, left, [](const Operands& other) { return other.front(); });
    if (set == sets.end()) set = sets.insert(set, Operands{left});
    set->push_back(right);
  }
  for (const Operands& set : sets) {
    alternatives.push_back(
        builder.add_operation("in", DataType::boolean, set, make_membership_kernel(set)));
  }
  return compile_or(builder, alternatives);
}

/// Returns the input of which `operand` is an order-preserving conversion, or null.
Operand find_compared_input(Operand operand) {
  if (operand->is_input()) return operand;
  if (operand->constant) return nullptr;
  const Operand source = operand->arguments.front();
  const DataType type = operand->get_type();
  const bool is_parser = operand->name.starts_with("parse ") || operand->name == "trim cell false";
  const bool is_exact = (operand->name == "widen" && type != DataType::float64) ||
                        (operand->name == "cast 0" && is_integer_type(source->get_type()) &&
                         (type == DataType::int64 || type == DataType::number));
  // The bounds of a typed string are in byte order, which parsing does not preserve.
  if (is_parser) return source->is_input() && is_untyped(source->get_type()) ? source : nullptr;
  return is_exact ? find_compared_input(source) : nullptr;
}

/// Returns nullopt if a scan could not compare its bounds with `constant` reliably.
std::optional<ScanPredicate::Literal> to_literal(Operand constant) {
  const DataType type = constant->get_type();
  if (!constant->is_valid_constant() || is_variable_size(type) != is_string_like(type))
    return std::nullopt;
  Arena arena;
  if (!is_numeric_type(type))
    return ScanPredicate::Literal{.text{cast_to_text(*constant->constant, arena).front()}};
  const Number number = cast_to_numbers(*constant->constant, arena).front();
  const double magnitude = std::abs(number.to_double());
  if (std::isnan(magnitude) || (type == DataType::decimal && magnitude >= 0x1p53))
    return std::nullopt;
  return ScanPredicate::Literal{number};
}

std::optional<InputPredicate> derive_predicate(Operand condition) {
  using enum ScanPredicate::Comparison;
  const Operands& arguments = condition->arguments;
  if (condition->name == "or") {
    auto merged = derive_predicate(arguments.front());
    for (const Operand alternative : arguments | std::views::drop(1)) {
      const auto next = derive_predicate(alternative);
      if (!merged || !next || next->input_index != merged->input_index ||
          next->predicate.comparison != merged->predicate.comparison)
        return std::nullopt;
      merged->predicate.literals.append_range(next->predicate.literals);
    }
    return merged;
  }
  const auto* const name =
      std::ranges::find(comparison_names, condition->name == "in" ? "=" : condition->name);
  const Operand input =
      name == comparison_names.end() ? nullptr : find_compared_input(arguments[0]);
  if (input == nullptr) return std::nullopt;
  ScanPredicate predicate{"",
                          static_cast<ScanPredicate::Comparison>(name - comparison_names.data())};
  for (const Operand constant : arguments | std::views::drop(1)) {
    const auto literal = to_literal(constant);
    if (!literal) return std::nullopt;
    predicate.literals.push_back(*literal);
  }
  // A decimal literal is rounded, so a different value may equal it.
  if (arguments.back()->get_type() == DataType::decimal) {
    if (predicate.comparison == not_equal) return std::nullopt;
    if (predicate.comparison == less) predicate.comparison = less_equal;
    if (predicate.comparison == greater) predicate.comparison = greater_equal;
  }
  return InputPredicate{*input->input_index, std::move(predicate)};
}

}  // namespace

Operand compile_comparison(Builder& builder, std::string_view name, Operand left, Operand right) {
  if (left->is_untyped_null() || right->is_untyped_null())
    return builder.add_null(make_field(DataType::boolean));
  if (left->constant && !right->constant)
    return compile_comparison(builder, mirror_comparison(name), right, left);
  if (is_untyped(left->get_type()) && is_untyped(right->get_type()))
    return compare_untyped_columns(builder, name, left, right);
  const Comparison comparison(name);
  const auto [first, second] = coerce_operands(builder, left, right, comparison.is_equality());
  const auto time = parse_time_constant(second);
  return builder.add_operation(
      std::string(name), DataType::boolean, {first, second},
      time ? make_time_spelling_kernel(comparison, second->get_constant<std::string_view>(), *time)
           : make_comparison_kernel(comparison, second));
}

void add_filter(Program& program, Operand filter) {
  if (filter->name == "and") {
    for (const Operand conjunct : filter->arguments) add_filter(program, conjunct);
    return;
  }
  program.filters.push_back(filter);
  if (auto predicate = derive_predicate(filter))
    program.predicates.push_back(std::move(*predicate));
}

std::span<const Function> get_comparison_functions() {
  static constexpr auto functions = std::to_array<Function>({
      {"=", 2, 2, compile_operator, true},
      {"!=", 2, 2, compile_operator, true},
      {"<", 2, 2, compile_operator, true},
      {"<=", 2, 2, compile_operator, true},
      {">", 2, 2, compile_operator, true},
      {">=", 2, 2, compile_operator, true},
      {"between", 3, 3, compile_between, true},
      {"in", 2, Function::variadic, compile_in, true},
  });
  return functions;
}

}  // namespace millrace::expression
