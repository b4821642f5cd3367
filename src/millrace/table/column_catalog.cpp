#include "millrace/table/column_catalog.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "millrace/table/expression/lexer.hpp"
#include "millrace/table/expression/nearest_name.hpp"
#include "millrace/util/strings.hpp"

namespace millrace::table {
namespace {

/// Whether `has_name(table index, name)` holds for a table that `text` can refer to.
bool matches_any_table(std::size_t table_count, std::string_view text, auto has_name) {
  const std::size_t dot = text.find('.');
  const std::size_t number = parse_number<std::size_t>(text.substr(0, dot)).value_or(0);
  if (dot != std::string_view::npos && table_count > 1 && number != 0 && number <= table_count)
    return has_name(number - 1, text.substr(dot + 1));
  return std::ranges::any_of(std::views::iota(0UZ, table_count),
                             [&](std::size_t index) { return has_name(index, text); });
}

/// Returns the index of the first comma outside of parentheses and quotes, or `list.size()`.
std::size_t find_top_level_comma(std::string_view list) {
  std::size_t depth = 0;
  for (std::size_t i = 0; i < list.size(); ++i) {
    const char byte = list[i];
    if (byte == ',' && depth == 0) return i;
    if (byte == '(') ++depth;
    if (byte == ')' && depth != 0) --depth;
    if (byte == '\'' || byte == '"' || byte == '`')
      i = std::min(list.find(byte, i + 1), list.size());
  }
  return list.size();
}

/// A quick test that precedes dialect detection. A cell's quotes and backslashes may be escaped,
/// and the `#` of a header is optional.
bool may_contain_cell(std::string_view lower_text, std::string_view cell) {
  std::string parts = expression::to_ascii_lower(cell);
  std::ranges::replace_if(
      parts, [](char byte) { return std::string_view("\"\\#\r\n").contains(byte); }, ' ');
  return !lower_text.empty() && std::ranges::all_of(std::views::split(parts, ' '), [=](auto part) {
    return lower_text.contains(std::string_view(part));
  });
}

}  // namespace

bool has_header_name(const Headers& headers, std::string_view text) {
  return matches_any_table(headers.size(), text, [&](std::size_t index, std::string_view name) {
    return headers[index] && headers[index]->find_column(name);
  });
}

ColumnCatalog::ColumnCatalog(std::span<BoundTable> tables) : tables_(tables) { load_headers(); }

void ColumnCatalog::load_headers() {
  resolver_.emplace(tables_);
  headers_.clear();
  sample_texts_.clear();
  for (const BoundTable& table : tables_) {
    std::optional<TableLayout>& layout = headers_.emplace_back();
    std::string& text = sample_texts_.emplace_back(
        expression::to_ascii_lower(join_strings(table.sample.partition_columns, "\n")));
    TableOptions options = table.options;
    if (!table.sample.has_explicit_schema()) {
      if (!options.has_header.value_or(true)) continue;
      for (const TableSample::Row& row : table.sample.rows)
        text += '\n' + expression::to_ascii_lower(row.text);
    }
    options.has_header = true;
    try {
      layout = table.sample.infer_layout(get_requested_columns(table), options);
    } catch (const Error&) {
      continue;  // bind_plan() reports the error unless the selected names resolve it.
    }
    for (const std::string& name : layout->header) {
      max_comma_count_ =
          std::max(max_comma_count_, static_cast<std::size_t>(std::ranges::count(name, ',')));
    }
  }
}

bool ColumnCatalog::has_column(const std::string& text) const {
  // The second search also finds a header below title rows.
  return has_header_name(headers_, text) ||
         matches_any_table(tables_.size(), text, [&](std::size_t index, std::string_view name) {
           return may_contain_cell(sample_texts_[index], name) &&
                  tables_[index].sample.has_column(std::string(name), tables_[index].options);
         });
}

std::string ColumnCatalog::find_nearest_column(std::string_view text) const {
  ColumnNames names;
  for (const std::optional<TableLayout>& layout : headers_) {
    if (!layout) continue;
    names.append_range(layout->header);
    for (const NestedField& nested : layout->nested_fields) names.push_back(nested.field.name);
  }
  std::erase(names, "");
  return expression::find_nearest_name(text, names);
}

ColumnNames ColumnCatalog::split_list(std::string_view list) const {
  ColumnNames items;
  while (true) {
    const std::size_t item_size = get_item_size(list);
    items.emplace_back(trim_whitespace(list.substr(0, item_size)));
    if (item_size == list.size()) return items;
    list.remove_prefix(item_size + 1);
  }
}

std::size_t ColumnCatalog::get_item_size(std::string_view list) const {
  std::size_t item_size = find_top_level_comma(list);
  std::size_t end = std::min(list.find(','), list.size());
  if (end != item_size && has_column(std::string(trim_whitespace(list.substr(0, end)))))
    item_size = end;
  for (std::size_t count = 0; count < max_comma_count_ && end < list.size(); ++count) {
    end = std::min(list.find(',', end + 1), list.size());
    if (matches_item(trim_whitespace(list.substr(0, end)))) item_size = end;
  }
  return item_size;
}

/// `item` contains a comma, and may have a `:FIRST-LAST` suffix.
bool ColumnCatalog::matches_item(std::string_view item) const {
  // `1,2` is two column numbers, even if the first row has that value with a decimal comma.
  if (item.find_first_not_of("0123456789,") == std::string_view::npos) return false;
  const std::size_t colon = item.rfind(':');
  const bool has_range = colon != std::string_view::npos && colon > item.rfind(',');
  return has_header_name(headers_, item) ||
         (has_range && has_header_name(headers_, item.substr(0, colon)));
}

bool ColumnCatalog::complete_schemas() {
  bool has_changed = false;
  for (BoundTable& table : tables_) {
    if (table.sample.is_schema_complete || !table.source) continue;
    table.sample = table.source->discover_schema(table.options);
    has_changed = true;
  }
  if (has_changed) load_headers();
  return has_changed;
}

ColumnReference ColumnCatalog::resolve_column(const std::string& text, bool is_scanned,
                                              const std::function<std::string()>& describe_use) {
  const auto resolve = [&] {
    return is_scanned ? ColumnReference{0, text} : resolver_->resolve_column(text);
  };
  if (text.empty() || !is_column_name(text) || has_column(text) ||
      (complete_schemas() && has_column(text)))
    return resolve();
  try {
    ColumnReference column = resolve();
    // It throws unless the table is empty, and so has any column.
    const BoundTable& table = tables_[column.table];
    if (is_column_name(column.column)) {
      ColumnNames columns = get_requested_columns(table);
      columns.push_back(column.column);
      table.sample.infer_layout(columns, table.options);
    }
    return column;
  } catch (const Error& error) {
    const std::string nearest = find_nearest_column(text);
    throw Error(std::format("{}{}{}", error.what(),
                            nearest.empty() ? "" : std::format("; did you mean '{}'?", nearest),
                            describe_use ? std::format(" ({})", describe_use()) : ""),
                error.status());
  }
}

}  // namespace millrace::table
