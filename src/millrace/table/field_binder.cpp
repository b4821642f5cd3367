#include "millrace/table/field_binder.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "millrace/runtime/cache/broadcast_file.hpp"
#include "millrace/table/expression/program.hpp"
#include "millrace/table/expression/shorthand.hpp"
#include "millrace/table/selected_rows.hpp"
#include "millrace/util/read_number.hpp"
#include "millrace/util/strings.hpp"

namespace millrace::table {
namespace {

using expression::Expression;
using expression::Syntax;

/// Returns the name in the header or, for a table without one, `TABLE_NUMBER.COLUMN_NUMBER`.
std::string get_field_name(const BoundTable& table, const BoundField& field) {
  const std::string& reference = table.columns[field.column];
  const std::size_t index = table.layout.get_column_index(reference);
  if (index < table.layout.header.size()) return table.layout.header[index];
  if (!parse_column_number(reference)) return reference;
  return std::format("{}.{}", field.table + 1, index + 1);
}

/// Whether the batches of `table` can have other types than its schema. A table without a file is
/// the result of an aggregate, whose sums can exceed their types.
bool has_variable_types(const BoundTable& table) {
  if (!table.source) return table.broadcast_file == nullptr;
  return !table.sample.is_schema_complete ||
         (table.sample.format == "hdf5" && table.source->inputs().size() > 1);
}

bool is_full_join_table(const BoundTable& table) {
  return table.join_type == plan::Join::Type::full;
}

}  // namespace

FieldBinder::FieldBinder(BoundPlan& plan) : plan_(plan), catalog_(plan.tables) {
  for (const BoundTable& table : plan.tables) {
    Projection& projection = projections_.emplace_back();
    projection.columns = table.columns;
    for (std::size_t i = 0; i < table.columns.size(); ++i)
      projection.indexes.try_emplace(table.columns[i], i);
  }
}

void FieldBinder::add_output_fields(std::span<const std::string> lists) {
  for (const std::string& list : lists) {
    for (const std::string& item : split_list(list)) {
      if (item == "*" && !catalog_.has_column(item)) {
        add_all_output_fields();
      } else {
        append_item(parse_list_item(item, catalog_, /*is_output=*/true));
      }
    }
  }
}

void FieldBinder::add_all_output_fields() {
  catalog_.complete_schemas();
  for (const ColumnReference& column : select_all_columns(plan_.tables))
    append_field(column, column.column);
}

std::size_t FieldBinder::bind_field(std::string_view item) {
  ListItem parsed = parse_list_item(item, catalog_, /*is_output=*/false);
  if (!parsed.computation && parsed.alias.empty())
    return find_or_append_field(catalog_.resolve_column(parsed.text), parsed.text);
  const auto found = item_indexes_.find({parsed.text, parsed.alias});
  return found != item_indexes_.end() ? found->second : append_item(std::move(parsed));
}

std::size_t FieldBinder::bind_output_reference(std::string_view item) {
  const auto field = std::ranges::find(plan_.fields, trim_whitespace(item), &BoundField::alias);
  if (field == plan_.fields.end() || field->alias.empty()) return bind_field(item);
  return static_cast<std::size_t>(field - plan_.fields.begin());
}

std::size_t FieldBinder::bind_scan_field(const std::string& reference) {
  return find_or_append_field(catalog_.resolve_column(reference, /*is_scanned=*/true), reference);
}

std::size_t FieldBinder::mark_numeric(std::size_t field, bool accepts_strings) {
  (accepts_strings ? numeric_or_string_fields_ : numeric_fields_).push_back(field);
  return field;
}

void FieldBinder::add_filter(std::string_view condition, bool precedes_joins) {
  filters_.push_back({condition, precedes_joins});
}

void FieldBinder::finish_binding() {
  for (Expression& computation : computations_) {
    computation.root.for_each_column([&](Syntax& column) {
      column.input_index =
          find_or_append_field(resolve_operand(computation, column, false), column.text);
    });
  }
  parse_filters();
  for (PendingFilter& filter : filters_) bind_filter(filter);
  // A batch of lines needs a column to be read by.
  if (plan_.copies_lines && projections_.front().columns.empty()) bind_scan_field("@1");
  infer_layouts();
  compile_scan_program();
  compile_field_program();
  for (const std::size_t index : numeric_or_string_fields_)
    if (plan_.field_schema.fields[index].type != DataType::string) numeric_fields_.push_back(index);
  for (const std::size_t index : numeric_fields_) {
    const BoundField& field = plan_.fields[index];
    BoundTable& table = plan_.tables[field.table];
    if (!field.is_computed) table.options.numeric_columns.push_back(table.columns[field.column]);
  }
}

std::size_t FieldBinder::request_column(const ColumnReference& column) {
  Projection& projection = projections_[column.table];
  const auto [entry, is_new] =
      projection.indexes.try_emplace(column.column, projection.columns.size());
  if (is_new) projection.columns.push_back(column.column);
  return entry->second;
}

std::size_t FieldBinder::append_field(const ColumnReference& column, std::string_view reference,
                                      const std::string& alias) {
  if (alias.empty()) field_indexes_.try_emplace({column.table, column.column}, plan_.fields.size());
  plan_.fields.push_back({column.table, request_column(column), std::string(reference), alias});
  return plan_.fields.size() - 1;
}

std::size_t FieldBinder::append_item(ListItem item) {
  if (item.computation || !item.alias.empty())
    item_indexes_.try_emplace({item.text, item.alias}, plan_.fields.size());
  if (!item.computation)
    return append_field(catalog_.resolve_column(item.text), item.text, item.alias);
  computations_.push_back(std::move(*item.computation));
  plan_.fields.push_back({.reference = item.text, .alias = item.alias, .is_computed = true});
  return plan_.fields.size() - 1;
}

std::size_t FieldBinder::find_or_append_field(const ColumnReference& column,
                                              std::string_view reference) {
  const auto found = field_indexes_.find({column.table, column.column});
  return found != field_indexes_.end() ? found->second : append_field(column, reference);
}

ColumnReference FieldBinder::resolve_operand(const Expression& parsed, const Syntax& column,
                                             bool is_scanned) {
  return catalog_.resolve_column(column.text, is_scanned, [&] {
    return expression::describe_position(parsed.text, column.position);
  });
}

/// The VALUE of a shorthand is looked up in the headers that all other references imply, so that a
/// text that occurs in the first row does not turn that row into a header.
void FieldBinder::parse_filters() {
  for (PendingFilter& filter : filters_) {
    filter.shorthand_column = expression::find_shorthand_column(
        filter.condition, [&](const std::string& name) { return catalog_.has_column(name); });
    if (!filter.shorthand_column) {
      filter.parsed = expression::parse_expression(filter.condition);
      filter.parsed.root.for_each_column([&](const Syntax& column) {
        request_column(resolve_operand(filter.parsed, column, filter.precedes_joins));
      });
    } else if (read_number(*filter.shorthand_column).is_null()) {
      request_column(catalog_.resolve_column(*filter.shorthand_column, filter.precedes_joins, [&] {
        return expression::describe_position(filter.condition, 0);
      }));
    }
  }
  for (PendingFilter& filter : filters_) {
    if (!filter.shorthand_column) continue;
    const Headers headers = infer_headers(filter);
    filter.parsed = expression::parse_shorthand(
        filter.condition, *filter.shorthand_column,
        [&](const std::string& name) { return has_header_name(headers, name); });
  }
}

Headers FieldBinder::infer_headers(const PendingFilter& filter) const {
  Headers headers(filter.precedes_joins ? 1 : plan_.tables.size());
  for (std::size_t i = 0; i < headers.size(); ++i) {
    const BoundTable& table = plan_.tables[i];
    ColumnNames columns = get_requested_columns(table);
    columns.append_range(projections_[i].columns);
    // A number, such as a year, can be a name that implies a header.
    if (i == 0 && !table.sample.has_explicit_schema() &&
        parse_column_number(*filter.shorthand_column))
      columns.push_back(*filter.shorthand_column);
    try {
      headers[i] = table.sample.infer_layout(columns, table.options);
    } catch (const Error&) {
      continue;  // infer_layouts() reports it.
    }
  }
  return headers;
}

/// A filter that reads only the scanned table runs before the joins, unless that would reorder the
/// filters, or a full join could add rows that it has to see.
void FieldBinder::bind_filter(PendingFilter& filter) {
  std::vector<std::pair<Syntax*, ColumnReference>> operands;
  bool is_pushed_down =
      field_filters_.empty() && std::ranges::none_of(plan_.tables, is_full_join_table);
  filter.parsed.root.for_each_column([&](Syntax& column) {
    operands.emplace_back(&column, resolve_operand(filter.parsed, column, filter.precedes_joins));
    is_pushed_down &= operands.back().second.table == 0;
  });
  const bool is_scan_filter = filter.precedes_joins || is_pushed_down;
  for (const auto& [syntax, column] : operands) {
    syntax->input_index =
        is_scan_filter ? request_column(column) : find_or_append_field(column, syntax->text);
  }
  (is_scan_filter ? scan_filters_ : field_filters_).push_back(std::move(filter.parsed));
}

void FieldBinder::infer_layouts() {
  std::vector<Schema> schemas;
  for (auto&& [table, projection] : std::views::zip(plan_.tables, projections_)) {
    table.columns = projection.columns;
    table.layout = infer_table_layout(table);
    Schema& schema = schemas.emplace_back(table.layout.project_schema(table.columns));
    // A broadcast row does not record its file, so a cell that depends on that must be an error.
    if (table.broadcast_file != nullptr && table.broadcast_file->has_mixed_decimal_separators(
                                               get_requested_columns(table), table.options)) {
      for (Field& field : schema.fields) field.decimal_separator = DecimalSeparator::either;
    }
  }
  widen_full_join_keys(plan_.tables, schemas.front());
  plan_.field_schema.fields.clear();
  for (const BoundField& field : plan_.fields) {
    Field& described = plan_.field_schema.fields.emplace_back(field.reference);
    if (!field.is_computed) {
      described = schemas[field.table].fields[field.column];
      described.name = get_field_name(plan_.tables[field.table], field);
    }
    if (!field.alias.empty()) described.name = field.alias;
  }
}

void FieldBinder::compile_scan_program() {
  if (scan_filters_.empty()) return;
  BoundTable& table = plan_.tables.front();
  const SelectedRows rows(table);
  std::vector<expression::Input> inputs;
  for (const Field& field : table.layout.project_schema(table.columns).fields)
    inputs.push_back({field, rows.get_label(inputs.size()), has_variable_types(table)});
  plan_.scan_program =
      std::make_shared<expression::Program>(expression::compile_program(inputs, scan_filters_, {}));
  for (const auto& [index, predicate] : plan_.scan_program->predicates) {
    table.options.predicates.push_back(predicate);
    table.options.predicates.back().column = table.columns[index];
  }
  for (const std::size_t index : plan_.scan_program->numeric_inputs)
    table.options.numeric_columns.push_back(table.columns[index]);
}

void FieldBinder::compile_field_program() {
  if (field_filters_.empty() && computations_.empty()) return;
  const SelectedRows rows(plan_);
  std::vector<expression::Input> inputs;
  for (const auto& [field, described] : std::views::zip(plan_.fields, plan_.field_schema.fields)) {
    inputs.push_back(
        {described, rows.get_label(inputs.size()), has_variable_types(plan_.tables[field.table])});
  }
  plan_.field_program = std::make_shared<expression::Program>(
      expression::compile_program(inputs, field_filters_, computations_));
  numeric_fields_.append_range(plan_.field_program->numeric_inputs);
  auto output = plan_.field_program->outputs.begin();
  for (auto&& [field, described] : std::views::zip(plan_.fields, plan_.field_schema.fields)) {
    if (!field.is_computed) continue;
    const expression::Node& node = **output++;
    described.name = std::exchange(described, node.field).name;
    if (node.get_type() == DataType::text && node.input_index)
      described.decimal_separator = inputs[*node.input_index].field.decimal_separator;
  }
}

}  // namespace millrace::table
