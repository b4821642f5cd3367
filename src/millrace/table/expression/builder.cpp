#include "millrace/table/expression/builder.hpp"

#include <algorithm>
#include <format>

#include "millrace/columnar/cast.hpp"
#include "millrace/table/expression/evaluator.hpp"
#include "millrace/util/error.hpp"
#include "millrace/util/strings.hpp"

namespace millrace::expression {

void Builder::reject_call(std::string_view reason) const {
  reject_expression(text_, syntax_->position, reason);
}

void Builder::reject_type(Operand operand, std::string_view expected) const {
  reject_call(std::format("type error: expected {}, but {} has the type {}", expected,
                          operand->label, describe_type(operand->field)));
}

Operand Builder::add_operation(std::string name, Field field, Operands arguments, Kernel kernel) {
  std::string key = std::format("{} {}", name, describe_type(field));
  for (const Operand argument : arguments) key += std::format(" {}", argument->index);
  const auto variable = std::ranges::find_if(
      arguments, [](Operand argument) { return !argument->constant.has_value(); });
  const auto input_index = variable == arguments.end() ? std::nullopt : (*variable)->input_index;
  Node node{.name = std::move(name),
            .field = std::move(field),
            .arguments = std::move(arguments),
            .kernel = std::move(kernel),
            .input_index = input_index,
            .label = get_label()};
  return input_index ? insert_node(key, std::move(node)) : fold_constant(node);
}

Operand Builder::add_input(std::size_t index, const Input& input, Field field, Kernel kernel) {
  return insert_node(std::format("input {}", index), {.field = std::move(field),
                                                      .kernel = std::move(kernel),
                                                      .input_index = index,
                                                      .label = "column " + input.label});
}

Operand Builder::add_string(std::string_view text) {
  auto* const cell = allocate_array<std::string_view>(program_.arena, 1).data();
  *cell = program_.arena.copy(text);
  return add_constant_column(make_field(DataType::string), {DataType::string, cell, 1});
}

Operand Builder::add_null(Field field) {
  alignas(FixedPoint) static constexpr std::array<char, max_cell_size> cell{};
  static constexpr std::uint64_t validity = 0;
  const Column column(field.type, cell.data(), 1, &validity);
  return add_constant_column(std::move(field), column);
}

Operand Builder::add_untyped_null() {
  return add_null({.name = "", .type = DataType::string, .has_only_nulls = true});
}

void Builder::add_number_parser(Operand parser) {
  if (!std::ranges::contains(program_.number_parsers, parser))
    program_.number_parsers.push_back(parser);
  if (!is_conditional) program_.numeric_inputs.push_back(*parser->input_index);
}

Operand Builder::add_constant_column(Field field, const Column& column) {
  Buffer text;
  append_canonical_text(column, 0, text);
  const std::string key = std::format("constant {} {} {} {}", describe_type(field),
                                      field.has_only_nulls, column.is_null(0), text.view());
  return insert_node(key, {.field = std::move(field), .constant = column, .label = get_label()});
}

Operand Builder::fold_constant(const Node& node) {
  // The arguments are constants, so the evaluator needs no node of the program.
  const Program empty_program;
  const RecordBatch batch{.row_count = 1};
  Evaluator evaluator(empty_program);
  evaluator.begin_batch(batch, program_.arena);
  try {
    return add_constant_column(node.field, node.kernel(evaluator, node, RowMask::from_count(1)));
  } catch (const Error& error) {
    reject_call(error.what());
  }
}

Operand Builder::insert_node(const std::string& key, Node node) {
  const auto [entry, is_new] = nodes_by_key_.try_emplace(key);
  if (!is_new) return entry->second;
  if (!node.constant && ++operation_count_ > max_operation_count) {
    reject_call(
        std::format("the expressions exceed the limit of {} operations", max_operation_count));
  }
  node.index = program_.nodes.size();
  return entry->second = &program_.nodes.emplace_back(std::move(node));
}

std::string Builder::get_label() const {
  const std::string_view text = text_.substr(syntax_->begin, syntax_->end - syntax_->begin);
  return text.starts_with('\'') ? printable(text, 80) : std::format("'{}'", printable(text, 80));
}

}  // namespace millrace::expression
