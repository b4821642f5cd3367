// Adds nodes to a Program.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "millrace/columnar/column_buffer.hpp"
#include "millrace/table/expression/program.hpp"

namespace millrace::expression {

inline Field make_field(DataType type) { return {.name = "", .type = type}; }

inline Field make_decimal_field(int scale, int precision = FixedPoint::max_precision) {
  return {.name = "", .type = DataType::decimal, .precision = precision, .scale = scale};
}

/// Merges equal nodes, and folds the operations whose arguments are constants.
class Builder {
 public:
  /// `program` is borrowed.
  explicit Builder(Program& program) : program_(program) {}

  /// Sets the part of the expression `text` that labels new nodes and errors. Both are borrowed.
  void set_location(std::string_view text, const Syntax& syntax) {
    text_ = text;
    syntax_ = &syntax;
  }

  /// Returns the operator or function at the location.
  const std::string& get_call_name() const { return syntax_->text; }

  /// Throws a UsageError with the location.
  [[noreturn]] void reject_call(std::string_view reason) const;
  /// `expected` is such as "a number".
  [[noreturn]] void reject_type(Operand operand, std::string_view expected) const;

  /// `name` must identify `kernel` among the nodes with the same `field` and `arguments`.
  Operand add_operation(std::string name, Field field, Operands arguments, Kernel kernel);
  Operand add_operation(std::string name, DataType type, Operands arguments, Kernel kernel) {
    return add_operation(std::move(name), make_field(type), std::move(arguments),
                         std::move(kernel));
  }

  Operand add_input(std::size_t index, const Input& input, Field field, Kernel kernel);

  template <class T>
  Operand add_constant(const T& value, Field field = make_field(data_type_of<T>)) {
    T* const cell = allocate_array<T>(program_.arena, 1).data();
    *cell = value;
    const Column column(field.type, cell, 1);
    return add_constant_column(std::move(field), column);
  }
  Operand add_string(std::string_view text);
  Operand add_null(Field field);
  Operand add_untyped_null();

  /// Records that `parser` converts an input to numbers, and fails on any other text.
  void add_number_parser(Operand parser);
  /// Whether the nodes that are being added are within a CASE.
  bool is_conditional = false;

 private:
  Operand add_constant_column(Field field, const Column& column);
  Operand fold_constant(const Node& node);
  Operand insert_node(const std::string& key, Node node);
  std::string get_label() const;

  Program& program_;
  std::unordered_map<std::string, Operand> nodes_by_key_;
  std::size_t operation_count_ = 0;
  std::string_view text_;
  const Syntax* syntax_ = nullptr;
};

}  // namespace millrace::expression
