#include "millrace/table/bound_plan.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "millrace/table/field_binder.hpp"
#include "millrace/table/plan_validation.hpp"

namespace millrace::table {
namespace {

/// Binds `project` to the columns of the aggregate of `plan`.
BoundPlan bind_result_plan(const BoundPlan& plan, const plan::Project& project) {
  BoundPlan bound;
  BoundTable& table = bound.tables.emplace_back("the result of the aggregate");
  table.options.decimal_separator = plan.tables.front().layout.decimal_separator;
  table.sample = {.file = table.name, .schema = plan.result_schema};
  FieldBinder fields(bound);
  fields.add_output_fields(project.columns);
  const std::size_t output_field_count = bound.fields.size();
  fields.finish_binding();
  for (const std::string& column : table.columns) {
    if (table.layout.get_column_index(column) >= table.layout.width)
      throw UsageError(std::format("{} has no column '{}'", table.name, column));
  }
  bound.output_schema.fields.assign_range(
      std::span(bound.field_schema.fields).first(output_field_count));
  return bound;
}

/// A typed output needs every member of a struct before it writes the first row.
void complete_nested_schemas(std::span<BoundTable> tables) {
  for (BoundTable& table : tables) {
    if (table.source && !table.sample.is_schema_complete &&
        std::ranges::contains(table.sample.schema.fields, DataType::nested, &Field::type))
      table.sample = table.source->discover_schema(table.options);
  }
}

bool has_alias(const BoundPlan& plan) {
  return !std::ranges::all_of(plan.fields, &std::string::empty, &BoundField::alias);
}

class PlanBinder {
 public:
  PlanBinder(const LogicalPlan& plan, OutputKind output_kind, BoundPlan& bound)
      : plan_(plan), output_kind_(output_kind), bound_(bound), fields_(bound) {}

  void bind_operators() {
    bind_output_fields();
    const std::size_t output_field_count = bound_.fields.size();
    for (const plan::Operator& node : plan_.operators)
      std::visit([this](const auto& concrete) { bind_operator(concrete); }, node);
    fields_.finish_binding();
    bound_.has_header =
        has_alias(bound_) || std::ranges::any_of(bound_.tables, [&](const BoundTable& table) {
          return !table.layout.header.empty() || (!copies_rows() && declares_header(table));
        });
    if (const auto* const aggregate = find_operator<plan::Aggregate>(plan_))
      return bind_aggregate_output(*aggregate);
    bound_.output_schema.fields.assign_range(
        std::span(bound_.field_schema.fields).first(output_field_count));
  }

 private:
  /// Whether each output row is an unchanged row of the scanned table.
  bool copies_rows() const {
    return bound_.tables.size() == 1 && find_operator<plan::Project>(plan_) == nullptr &&
           find_operator<plan::Distinct>(plan_) == nullptr &&
           find_operator<plan::Aggregate>(plan_) == nullptr;
  }

  /// Whether the output takes the lines of the scanned table as they are.
  bool can_copy_lines() const {
    const TableSample& sample = bound_.tables.front().sample;
    if (!copies_rows() || sample.has_listed_partition_columns()) return false;
    const auto is_output = [&](OutputKind kind) {
      return output_kind_ == kind || output_kind_ == OutputKind::standard_output;
    };
    if (sample.format == "jsonl") return is_output(OutputKind::json_lines);
    // A sort without keys orders the lines, whatever the output is.
    const auto* const sort = find_operator<plan::Sort>(plan_);
    return !sample.has_explicit_schema() &&
           (is_output(OutputKind::delimited_text) || (sort != nullptr && sort->keys.empty()));
  }

  void bind_output_fields() {
    bound_.copies_lines = can_copy_lines();
    if (bound_.copies_lines || find_operator<plan::Aggregate>(plan_) != nullptr) return;
    if (const auto* const project = find_operator<plan::Project>(plan_))
      return fields_.add_output_fields(project->columns);
    fields_.add_all_output_fields();
  }

  void bind_aggregate_output(const plan::Aggregate& aggregate) {
    bound_.result_schema = describe_aggregate_output(aggregate, bound_);
    bound_.output_schema = bound_.result_schema;
    const auto* const project = find_operator<plan::Project>(plan_);
    if (project == nullptr) return;
    bound_.result_plan = std::make_shared<BoundPlan>(bind_result_plan(bound_, *project));
    bound_.output_schema = bound_.result_plan->output_schema;
    bound_.has_header |= has_alias(*bound_.result_plan);
  }

  void bind_operator(const plan::Project& /*project*/) {}
  void bind_operator(const plan::Distinct& /*distinct*/) {}
  void bind_operator(const plan::Join& /*join*/) { precedes_joins_ = false; }

  void bind_operator(const plan::Filter& filter) {
    fields_.add_filter(filter.condition, precedes_joins_);
  }

  void bind_operator(const plan::KeyFilter& filter) {
    const std::size_t field = fields_.bind_scan_field(filter.column);
    bound_.key_filters.push_back({filter, bound_.fields[field].column});
  }

  void bind_operator(const plan::Sort& sort) {
    for (const plan::SortKey& key : sort.keys) {
      const std::size_t field = fields_.bind_output_reference(key.column);
      if (key.collation == plan::SortKey::Collation::numeric) fields_.mark_numeric(field);
      bound_.sort_keys.push_back({field, key.collation, key.is_descending});
    }
    for (const std::string& list : sort.partition_columns)
      for (const std::string& column : fields_.split_list(list))
        bound_.sort_partition_fields.push_back(fields_.bind_output_reference(column));
  }

  void bind_operator(const plan::Aggregate& aggregate) {
    bound_.aggregate = bind_aggregate(aggregate, find_operator<plan::TopK>(plan_), fields_);
  }

  void bind_operator(const plan::Limit& limit) { bound_.limit = limit.count; }

  /// It is bound with its Aggregate.
  void bind_operator(const plan::TopK& /*top_k*/) {}

  const LogicalPlan& plan_;
  OutputKind output_kind_;
  BoundPlan& bound_;
  FieldBinder fields_;
  bool precedes_joins_ = true;
};

}  // namespace

BoundPlan bind_plan(Job& job, const Source& source, const LogicalPlan& plan) {
  BoundPlan bound;
  bound.tables = open_tables(job, source, plan);
  const OutputKind output_kind = get_output_kind(job.get_config());
  if (output_kind == OutputKind::typed) complete_nested_schemas(bound.tables);
  PlanBinder(plan, output_kind, bound).bind_operators();
  return bound;
}

}  // namespace millrace::table
