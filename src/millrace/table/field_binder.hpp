// Maps column references and expressions to fields.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "millrace/table/bound_plan.hpp"
#include "millrace/table/list_item.hpp"

namespace millrace::table {

/// Builds the fields and the programs of a BoundPlan, and the `columns` and `layout` of each table.
/// Its functions are collective. An *item* is `EXPR [AS NAME]`, or just a column reference.
class FieldBinder {
 public:
  /// `plan` is borrowed, and its tables must be open.
  explicit FieldBinder(BoundPlan& plan);

  /// Splits a column list into its items.
  ColumnNames split_list(std::string_view list) const { return catalog_.split_list(list); }

  /// These append a field for each output column, so they must precede the other calls. The item
  /// `*` is all columns.
  void add_output_fields(std::span<const std::string> lists);
  void add_all_output_fields();

  /// These return the field of an item, and add it if it is new.
  std::size_t bind_field(std::string_view item);
  /// The alias of an earlier field takes precedence over a column's name.
  std::size_t bind_output_reference(std::string_view item);
  /// `reference` is a column of the scanned table.
  std::size_t bind_scan_field(const std::string& reference);

  /// Declares that the job fails on a cell of `field` that is not a number. With `accepts_strings`,
  /// that does not apply to a field of the type `string`. Returns `field`.
  std::size_t mark_numeric(std::size_t field, bool accepts_strings = false);

  /// `condition` is borrowed. If it `precedes_joins`, it refers to the scanned table only.
  void add_filter(std::string_view condition, bool precedes_joins);

  /// Binds the expressions, infers the layouts, and sets `field_schema` and the programs.
  void finish_binding();

 private:
  struct PendingFilter {
    std::string_view condition;
    bool precedes_joins;
    /// The COL of a condition that starts with `COL OP`.
    std::optional<std::string> shorthand_column{};
    expression::Expression parsed{};
  };

  /// The columns of one table that are requested so far, in order and by reference.
  struct Projection {
    ColumnNames columns;
    std::unordered_map<std::string, std::size_t> indexes;
  };

  std::size_t request_column(const ColumnReference& column);
  std::size_t append_field(const ColumnReference& column, std::string_view reference,
                           const std::string& alias = "");
  std::size_t append_item(ListItem item);
  std::size_t find_or_append_field(const ColumnReference& column, std::string_view reference);
  ColumnReference resolve_operand(const expression::Expression& parsed,
                                  const expression::Syntax& column, bool is_scanned);

  void parse_filters();
  Headers infer_headers(const PendingFilter& filter) const;
  void bind_filter(PendingFilter& filter);
  void infer_layouts();
  void compile_scan_program();
  void compile_field_program();

  BoundPlan& plan_;
  ColumnCatalog catalog_;
  /// They are copied to the tables only by infer_layouts(), so that header detection does not
  /// depend on the order of the references.
  std::vector<Projection> projections_;
  /// The fields without an alias, by table and column reference.
  std::map<std::pair<std::size_t, std::string>, std::size_t> field_indexes_;
  /// The other fields, by their text and alias.
  std::map<std::pair<std::string, std::string>, std::size_t> item_indexes_;
  std::vector<std::size_t> numeric_fields_;
  /// These are numeric unless their type is `string`.
  std::vector<std::size_t> numeric_or_string_fields_;
  std::vector<PendingFilter> filters_;
  std::vector<expression::Expression> scan_filters_;
  std::vector<expression::Expression> field_filters_;
  /// One for each computed field, in order.
  std::vector<expression::Expression> computations_;
};

}  // namespace millrace::table
