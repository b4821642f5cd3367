// The operations that treat null as a value: three-valued logic, IS NULL, CASE and coalesce().
#include <array>

#include "millrace/table/expression/conversion.hpp"
#include "millrace/table/expression/functions.hpp"
#include "millrace/table/expression/kernel.hpp"

namespace millrace::expression {
namespace {

/// Returns a boolean Column that is true in `true_rows`.
Column make_boolean_column(Evaluator& evaluator, const RowMask& rows, const RowMask& valid_rows,
                           const RowMask& true_rows) {
  auto* const cells = static_cast<bool*>(evaluator.allocate_cells(sizeof(bool), RowMask()));
  true_rows.for_each_row([=](std::size_t row) { cells[row] = true; });
  return evaluator.make_column(DataType::boolean, cells, rows, valid_rows);
}

/// Evaluates OR if `dominant` is true, and otherwise AND. An operand is evaluated only in the rows
/// in which no earlier one is `dominant`.
template <bool dominant>
Column evaluate_connective(Evaluator& evaluator, const Node& node, const RowMask& rows) {
  RowMask undecided_rows = rows;
  RowMask null_rows;
  for (const Operand operand : node.arguments) {
    const Column values = evaluator.evaluate_node(*operand, undecided_rows);
    null_rows |= undecided_rows - undecided_rows.select_valid(values);
    undecided_rows = undecided_rows - select_by_value(values, undecided_rows, dominant);
  }
  const RowMask decided_rows = rows - undecided_rows;
  return make_boolean_column(evaluator, rows, rows - (null_rows - decided_rows),
                             dominant ? decided_rows : undecided_rows);
}

template <bool dominant>
Operand compile_connective(Builder& builder, const Operands& operands) {
  Operands conditions;
  for (const Operand operand : operands) conditions.push_back(require_boolean(builder, operand));
  if (conditions.size() == 1) return conditions.front();
  return builder.add_operation(dominant ? "or" : "and", DataType::boolean, std::move(conditions),
                               evaluate_connective<dominant>);
}

Operand compile_not(Builder& builder, const Operands& operands) {
  return builder.add_operation("not", DataType::boolean, {require_boolean(builder, operands[0])},
                               make_kernel<bool>([](Cursor, bool value) { return !value; }));
}

Operand compile_null_test(Builder& builder, const Operands& operands) {
  return builder.add_operation(
      "is null", DataType::boolean, {mark_empty_as_null(builder, operands[0])},
      [](Evaluator& evaluator, const Node& node, const RowMask& rows) {
        const Column values = evaluator.evaluate_node(*node.arguments.front(), rows);
        return make_boolean_column(evaluator, rows, rows, rows - rows.select_valid(values));
      });
}

/// Assembles the result of a node from several alternatives.
class AlternativeMerger {
 public:
  AlternativeMerger(Evaluator& evaluator, const Node& node)
      : evaluator_(evaluator),
        type_(node.get_type()),
        cells_(evaluator.allocate_cells(get_storage_size(type_), RowMask())) {}

  void assign_rows(Operand alternative, const RowMask& rows) {
    if (rows.empty()) return;
    const Column values = evaluator_.evaluate_node(*alternative, rows);
    const RowMask valid_rows = rows.select_valid(values);
    copy_cells(values, valid_rows, cells_);
    valid_rows_ |= valid_rows;
  }

  const RowMask& get_valid_rows() const { return valid_rows_; }

  Column finish_column(const RowMask& rows) const {
    return evaluator_.make_column(type_, cells_, rows, valid_rows_);
  }

 private:
  Evaluator& evaluator_;
  DataType type_;
  void* cells_;
  RowMask valid_rows_;
};

/// The arguments are pairs of a condition and a result, and then the default result.
Column evaluate_case(Evaluator& evaluator, const Node& node, const RowMask& rows) {
  AlternativeMerger merger(evaluator, node);
  RowMask remaining_rows = rows;
  for (std::size_t i = 0; i + 1 < node.arguments.size(); i += 2) {
    const RowMask matching_rows = select_by_value(
        evaluator.evaluate_node(*node.arguments[i], remaining_rows), remaining_rows, true);
    merger.assign_rows(node.arguments[i + 1], matching_rows);
    remaining_rows = remaining_rows - matching_rows;
  }
  merger.assign_rows(node.arguments.back(), remaining_rows);
  return merger.finish_column(rows);
}

Column evaluate_coalesce(Evaluator& evaluator, const Node& node, const RowMask& rows) {
  AlternativeMerger merger(evaluator, node);
  for (const Operand operand : node.arguments)
    merger.assign_rows(operand, rows - merger.get_valid_rows());
  return merger.finish_column(rows);
}

/// Adds the node that chooses among `alternatives`, whose conversions are in `arguments`. A choice
/// among untyped cells is untyped too, and one among untyped nulls is an untyped null.
Operand add_choice(Builder& builder, std::string name, const Operands& alternatives,
                   Operands arguments, Kernel kernel) {
  if (std::ranges::all_of(alternatives, &Node::is_untyped_null)) return alternatives.front();
  const bool is_text = std::ranges::all_of(alternatives, [](Operand operand) {
    return operand->get_type() == DataType::text || operand->is_untyped_null();
  });
  Field field = is_text ? make_field(DataType::text) : arguments.back()->field;
  for (const Operand alternative : alternatives) {
    field.time_unit = std::max(field.time_unit, alternative->field.time_unit);
    field.precision = std::max(field.precision, alternative->field.precision);
  }
  return builder.add_operation(std::move(name), std::move(field), std::move(arguments),
                               std::move(kernel));
}

Operand compile_case(Builder& builder, const Operands& operands) {
  Operands alternatives;
  for (std::size_t i = 1; i < operands.size(); i += 2) alternatives.push_back(operands[i]);
  alternatives.push_back(operands.back());
  const Operands results = unify_operands(builder, alternatives);
  Operands arguments;
  for (std::size_t i = 0; i + 1 < results.size(); ++i)
    arguments.insert(arguments.end(), {require_boolean(builder, operands[2 * i]), results[i]});
  arguments.push_back(results.back());
  return add_choice(builder, "case", alternatives, std::move(arguments), evaluate_case);
}

Operand compile_simple_case(Builder& builder, const Operands& operands) {
  Operands searched(operands.begin() + 1, operands.end());
  for (std::size_t i = 0; i + 1 < searched.size(); i += 2)
    searched[i] = compile_comparison(builder, "=", operands.front(), searched[i]);
  return compile_case(builder, searched);
}

Operand compile_nullif(Builder& builder, const Operands& operands) {
  return compile_case(builder, {compile_comparison(builder, "=", operands[0], operands[1]),
                                builder.add_untyped_null(), operands[0]});
}

}  // namespace

Operand compile_and(Builder& builder, const Operands& operands) {
  return compile_connective<false>(builder, operands);
}

Operand compile_or(Builder& builder, const Operands& operands) {
  return compile_connective<true>(builder, operands);
}

Operand compile_coalesce(Builder& builder, const Operands& operands) {
  return add_choice(builder, "coalesce", operands, unify_operands(builder, operands),
                    evaluate_coalesce);
}

std::span<const Function> get_logic_functions() {
  static constexpr auto functions = std::to_array<Function>({
      {"and", 2, Function::variadic, compile_and, true},
      {"or", 2, Function::variadic, compile_or, true},
      {"not", 1, 1, compile_not, true},
      {"is null", 1, 1, compile_null_test, true},
      {"case", 3, Function::variadic, compile_case, true},
      {"simple case", 4, Function::variadic, compile_simple_case, true},
      {"coalesce", 1, Function::variadic, compile_coalesce, true},
      {"nullif", 2, 2, compile_nullif, true},
  });
  return functions;
}

}  // namespace millrace::expression
