#include "millrace/table/aggregate_binder.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <ranges>

#include "millrace/shuffle/statistic_definition.hpp"
#include "millrace/table/field_binder.hpp"
#include "millrace/util/strings.hpp"

namespace millrace::table {
namespace {

/// Parses `COL` or `COL:FIRST-LAST`. Any other colon is part of the column's name.
BoundGroupKey bind_group_key(std::string_view text, auto bind_field) {
  const std::size_t colon = text.rfind(':');
  const std::size_t dash = text.find('-', colon);
  if (dash == std::string_view::npos) return {.field = bind_field(text)};
  const auto first = parse_number<std::size_t>(text.substr(colon + 1, dash - colon - 1));
  const auto last =
      dash + 1 == text.size() ? SIZE_MAX : parse_number<std::size_t>(text.substr(dash + 1));
  if (!first || !last) return {.field = bind_field(text)};
  if (*first == 0 || *last < *first) {
    throw UsageError(
        std::format("{}: the character range FIRST-LAST requires 1 <= FIRST <= LAST", text));
  }
  return {.field = bind_field(text.substr(0, colon)),
          .first_character = *first - 1,
          .end_character = *last};
}

BoundGroupKey bind_bins(const std::string& column, const std::string& width, FieldBinder& fields) {
  const auto bins = Bins::parse_width(width);
  if (!bins) {
    throw UsageError(std::format(
        "the bin width of column {} must be a positive number of at most 15 digits, not '{}'",
        column, width));
  }
  return {.field = fields.mark_numeric(fields.bind_field(column)), .bins = bins};
}

void bind_partition(BoundAggregate& aggregate, const std::string& column, FieldBinder& fields) {
  const BoundGroupKey requested = bind_group_key(
      column, [&](std::string_view text) { return fields.bind_output_reference(text); });
  const auto key = std::ranges::find_if(aggregate.keys, [&](const BoundGroupKey& candidate) {
    return candidate.field == requested.field &&
           (!requested.has_substring() || (candidate.first_character == requested.first_character &&
                                           candidate.end_character == requested.end_character));
  });
  if (key == aggregate.keys.end())
    throw UsageError(std::format("the top-k partition column {} is not a group key", column));
  key->is_top_k_partition = true;
}

Measure bind_measure(const plan::AggregateCall& call, FieldBinder& fields) {
  const StatisticDefinition& definition = get_statistic_definition(call.statistic);
  Measure measure{.statistic = call.statistic, .fraction = call.fraction};
  const auto bind_argument = [&](std::string_view item) {
    const std::size_t field = fields.bind_field(item);
    if (definition.get_argument_mode(DataType::text) != ArgumentMode::numbers) return field;
    return fields.mark_numeric(
        field, definition.get_argument_mode(DataType::string) != ArgumentMode::numbers);
  };
  if (definition.argument_count == 1) measure.column = bind_argument(call.column);
  if (definition.argument_count < 2) return measure;
  const ColumnNames columns = call.second_column.empty()
                                  ? fields.split_list(call.column)
                                  : ColumnNames{call.column, call.second_column};
  if (columns.size() != 2) {
    throw UsageError(
        std::format("{} requires two columns A,B, not '{}'", definition.name, call.column));
  }
  measure.column = bind_argument(columns[0]);
  measure.second_column = bind_argument(columns[1]);
  return measure;
}

Field describe_field(const BoundPlan& plan, std::size_t index) {
  Field field = plan.field_schema.fields[index];
  if (!plan.has_header && plan.fields[index].alias.empty())
    field.name = plan.fields[index].reference;
  return field;
}

/// Strings are parsed, and fail the job only if they are not numbers.
void require_numbers(const Field& field, std::string_view operation) {
  if (is_numeric_type(field.type) || is_string_like(field.type) || field.has_only_nulls) return;
  throw UsageError(std::format("{} requires numbers, but column {} has the type {}", operation,
                               field.name, describe_type(field)));
}

Field describe_key(const BoundPlan& plan, const BoundGroupKey& key) {
  Field field = describe_field(plan, key.field);
  if (key.bins) {
    require_numbers(field, "a bin");
    return make_derived_field(field, DataType::number);
  }
  if (key.has_substring() && field.type < DataType::string) return {field.name};
  return field;
}

/// Returns the result's type, and its default name.
Field describe_measure(const BoundPlan& plan, const Measure& measure) {
  const StatisticDefinition& definition = get_statistic_definition(measure.statistic);
  const bool is_quantile = measure.statistic == Measure::quantile;
  std::string name =
      is_quantile ? std::format("p{:.12g}", 100 * measure.fraction) : std::string(definition.name);
  std::vector<Field> arguments;
  for (const std::size_t field : std::array{measure.column, measure.second_column} |
                                     std::views::take(definition.argument_count)) {
    const Field& argument = arguments.emplace_back(describe_field(plan, field));
    if (definition.get_argument_mode(argument.type) == ArgumentMode::numbers)
      require_numbers(argument, definition.name);
    name += '_' + argument.name;
  }
  // One alias cannot name several quantiles, nor the result of two arguments.
  if (arguments.size() == 1 && !is_quantile && !plan.fields[measure.column].alias.empty())
    name = plan.fields[measure.column].alias;
  Field result = definition.describe_result(arguments.empty() ? Field() : arguments.front());
  result.name = std::move(name);
  return result;
}

}  // namespace

BoundAggregate bind_aggregate(const plan::Aggregate& aggregate, const plan::TopK* top_k,
                              FieldBinder& fields) {
  BoundAggregate bound;
  for (const plan::GroupKey& key : aggregate.keys) {
    if (key.bin_width) {
      bound.keys.push_back(bind_bins(key.columns, *key.bin_width, fields));
      continue;
    }
    for (const std::string& column : fields.split_list(key.columns))
      bound.keys.push_back(
          bind_group_key(column, [&](std::string_view text) { return fields.bind_field(text); }));
  }
  for (const plan::AggregateCall& call : aggregate.calls)
    bound.measures.push_back(bind_measure(call, fields));
  if (top_k == nullptr) return bound;
  bound.top_k = *top_k;
  for (const std::string& list : top_k->partition_columns)
    for (const std::string& column : fields.split_list(list)) bind_partition(bound, column, fields);
  return bound;
}

Schema describe_aggregate_output(const plan::Aggregate& definition, const BoundPlan& plan) {
  const BoundAggregate& aggregate = plan.aggregate.value();
  std::vector<Field> output;
  output.reserve(aggregate.keys.size() + aggregate.measures.size());
  for (const BoundGroupKey& key : aggregate.keys) output.push_back(describe_key(plan, key));
  for (const auto& [measure, call] : std::views::zip(aggregate.measures, definition.calls)) {
    Field& result = output.emplace_back(describe_measure(plan, measure));
    if (!call.name.empty()) result.name = call.name;
  }
  return {std::move(output)};
}

}  // namespace millrace::table
