#include "millrace/table/column_resolver.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "millrace/util/strings.hpp"

namespace millrace::table {

void reject_empty_reference() { throw UsageError("a column reference is empty"); }

ColumnNames get_requested_columns(const BoundTable& table) {
  ColumnNames columns = table.columns;
  columns.append_range(table.keys);
  return columns;
}

TableLayout infer_table_layout(const BoundTable& table) {
  return table.sample.infer_layout(get_requested_columns(table), table.options);
}

bool declares_header(const BoundTable& table) {
  return table.options.has_header.value_or(
      (table.sample.metadata.is_known && table.sample.metadata.has_header) ||
      std::ranges::any_of(get_requested_columns(table), is_column_name));
}

std::optional<TableLayout> find_header_layout(const BoundTable& table) {
  if (declares_header(table)) return infer_table_layout(table);
  try {
    TableLayout layout = infer_table_layout(table);
    if (layout.header.empty()) return std::nullopt;
    return layout;
  } catch (const Error&) {
    return std::nullopt;
  }
}

ColumnResolver::ColumnResolver(std::span<const BoundTable> tables)
    : tables_(tables), implied_headers_(tables.size()) {
  if (tables.size() == 1) return;
  for (const BoundTable& table : tables) detected_headers_.push_back(find_header_layout(table));
}

ColumnReference ColumnResolver::resolve_column(const std::string& text) {
  if (text.empty()) reject_empty_reference();
  if (tables_.size() == 1) return {0, text};
  const std::size_t dot = text.find('.');
  const auto table_number =
      dot == std::string::npos ? std::nullopt : parse_number<std::size_t>(text.substr(0, dot));
  if (table_number && *table_number != 0 && *table_number <= tables_.size()) {
    if (dot + 1 == text.size()) reject_empty_reference();
    if (const BoundTable& table = tables_[*table_number - 1]; !has_visible_columns(table)) {
      throw UsageError(
          std::format("column {}: a semi or anti join yields no column of {}", text, table.name));
    }
    return {*table_number - 1, text.substr(dot + 1)};
  }
  if (const auto index = find_table(text)) return {*index, text};
  if (!is_column_name(text)) return {0, text};
  if (table_number)
    throw UsageError(
        std::format("column {}: the files are numbered 1 to {}", text, tables_.size()));
  // An empty table has any column.
  const auto empty_table = std::ranges::find_if(tables_, [](const BoundTable& table) {
    return table.sample.is_empty() && has_visible_columns(table);
  });
  if (empty_table != tables_.end())
    return {static_cast<std::size_t>(empty_table - tables_.begin()), text};
  throw Error(std::format("no file has a column '{}'{}", text, describe_headers()));
}

std::vector<std::size_t> ColumnResolver::find_candidates(const Headers& headers,
                                                         const std::string& name) const {
  std::vector<std::size_t> candidates;
  for (std::size_t i = 0; const auto& layout : headers) {
    const auto index = layout ? layout->find_column(name) : std::nullopt;
    if (layout && index && has_visible_columns(tables_[i]) &&
        (candidates.empty() || !is_key_column(tables_[i], *layout, *index)))
      candidates.push_back(i);
    ++i;
  }
  return candidates;
}

std::optional<std::size_t> ColumnResolver::find_table(const std::string& name) {
  std::vector<std::size_t> candidates = find_candidates(detected_headers_, name);
  if (candidates.empty()) candidates = find_candidates(implied_headers_, name);
  if (candidates.empty() && is_column_name(name)) {
    for (std::size_t i = 0; i < tables_.size(); ++i) {
      const BoundTable& table = tables_[i];
      if (!detected_headers_[i] && !implied_headers_[i] &&
          table.sample.has_column(name, table.options))
        implied_headers_[i] = table.sample.infer_layout(ColumnNames{name}, table.options);
    }
    candidates = find_candidates(implied_headers_, name);
  }
  if (candidates.empty()) return std::nullopt;
  if (candidates.size() == 1) return candidates.front();
  throw UsageError(std::format("{0} and {1} both have a column '{2}'; select {3}.{2} or {4}.{2}",
                               tables_[candidates[0]].name, tables_[candidates[1]].name, name,
                               candidates[0] + 1, candidates[1] + 1));
}

std::string ColumnResolver::describe_headers() const {
  std::string text;
  for (const auto& [table, layout] : std::views::zip(tables_, detected_headers_)) {
    if (!has_visible_columns(table)) continue;
    text += std::format("; {} has {}", table.name,
                        layout ? join_strings(layout->header, ", ") : "no header");
  }
  return text;
}

}  // namespace millrace::table
