#include "millrace/table/join_binder.hpp"

#include <algorithm>
#include <filesystem>
#include <format>
#include <ranges>

#include "millrace/io/object_path.hpp"
#include "millrace/runtime/cache/broadcast_file.hpp"
#include "millrace/runtime/context.hpp"
#include "millrace/table/column_catalog.hpp"
#include "millrace/table/column_resolver.hpp"
#include "millrace/util/strings.hpp"

namespace millrace::table {
namespace {

BoundTable sample_table(const Source& source, const plan::Scan& scan) {
  BoundTable table{
      .source = source, .options = scan.options, .sample = source.sample_input(scan.options)};
  table.name = table.sample.file;
  return table;
}

BoundTable broadcast_table(Job& job, const plan::Scan& scan) {
  const auto& file = dynamic_cast<const BroadcastFile&>(job.broadcast(scan.path));
  return {.name = file.path(),
          .broadcast_file = &file,
          .options = scan.options,
          .sample = file.get_sample(scan.options)};
}

/// A smaller table is parsed by rank 0 in less time than it takes to plan a parallel scan.
constexpr std::uint64_t min_parallel_table_bytes = 4_MiB;

/// Returns the size of the file or directory at `path`, counting only up to `limit`.
std::uint64_t measure_path(const std::filesystem::path& path, std::uint64_t limit) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (fs::is_regular_file(path, error)) return fs::file_size(path);
  std::uint64_t size = 0;
  for (fs::recursive_directory_iterator entry(path, error), end; entry != end && size < limit;
       entry.increment(error)) {
    if (entry->is_regular_file(error)) size += entry->file_size();
  }
  return size;
}

/// Collective: whether the table at `argument` is large, and all ranks see the same file.
bool should_parse_in_parallel(const Job& job, const std::string& argument) {
  // The argument may denote a member of an archive.
  if (!job.get_config().cache_archives.empty()) return false;
  Communicator& communicator = job.get_executor().get_context().get_communicator();
  const std::string path(get_file_path(resolve_local_path(argument)));
  const auto get_modification_time = [&] {
    std::error_code error;
    return std::filesystem::last_write_time(path, error).time_since_epoch().count();
  };
  const auto [size, modification_time] = communicator.from_root([&] {
    return std::pair(measure_path(path, min_parallel_table_bytes), get_modification_time());
  });
  return size >= min_parallel_table_bytes &&
         communicator.all_reduce_sum(get_modification_time() == modification_time ? 0 : 1) == 0;
}

BoundTable open_joined_table(Job& job, const plan::Join& join) {
  const bool is_broadcast = join.strategy == plan::Join::Strategy::broadcast;
  if (is_broadcast && !should_parse_in_parallel(job, join.table.path))
    return broadcast_table(job, join.table);
  const Source source = open_source(job, join.table);
  BoundTable table = sample_table(source, join.table);
  table.sample = source.discover_schema(table.options);
  if (is_broadcast) table.name = resolve_local_path(join.table.path);
  return table;
}

/// Splits `COL,...` at the commas that are not part of a header name of `table`.
ColumnNames split_key_list(BoundTable table, std::string_view list) {
  if (!list.contains(',')) return {std::string(trim_whitespace(list))};
  return ColumnCatalog({&table, 1}).split_list(list);
}

/// The columns of the scanned table and of the joined table that are compared.
struct KeyPair {
  std::string left;
  /// Empty for the default.
  std::string right{};
};

/// Parses `COL[=TABLE_COL],...`. A header name may contain commas.
std::vector<KeyPair> parse_key_pairs(std::string_view text, const BoundTable& left,
                                     const BoundTable& right) {
  if (text.contains('=') && left.sample.has_column(std::string(text), left.options))
    return {{std::string(text)}};
  std::vector<KeyPair> pairs;
  while (true) {
    const std::size_t equals = text.find('=');
    for (std::string& column : split_key_list(left, text.substr(0, equals)))
      pairs.push_back({std::move(column)});
    if (equals == std::string_view::npos) return pairs;
    text.remove_prefix(equals + 1);
    const std::string& column = pairs.back().right = split_key_list(right, text).front();
    if (column.empty()) reject_empty_reference();
    const std::size_t comma = text.find(',', text.find(column) + column.size());
    if (comma == std::string_view::npos) return pairs;
    text.remove_prefix(comma + 1);
  }
}

std::vector<KeyPair> list_key_pairs(const plan::Join& join, const BoundTable& left,
                                    const BoundTable& right) {
  if (join.right_key.empty()) return parse_key_pairs(join.left_key, left, right);
  const ColumnNames left_keys = split_key_list(left, join.left_key);
  const ColumnNames right_keys = split_key_list(right, join.right_key);
  if (left_keys.size() != right_keys.size()) {
    throw UsageError(
        std::format("the left_key '{}' has {} column(s), but the right_key '{}' has {}",
                    join.left_key, left_keys.size(), join.right_key, right_keys.size()));
  }
  std::vector<KeyPair> pairs;
  for (const auto& [left_key, right_key] : std::views::zip(left_keys, right_keys))
    pairs.push_back({left_key, right_key});
  return pairs;
}

/// Returns the column of `right` with the name `left_key`, or else its column `key_number`.
std::string choose_default_key(const BoundTable& left, const std::string& left_key,
                               const BoundTable& right, std::size_t key_number) {
  std::string positional_key = std::format("@{}", key_number);
  if (right.options.has_header == false) return positional_key;
  if (is_column_name(left_key)) return left_key;
  const auto left_layout = find_header_layout(left);
  const bool is_numeric_name = left_layout && left_layout->find_column(left_key);
  return is_numeric_name && right.sample.has_column(left_key, right.options) ? left_key
                                                                             : positional_key;
}

}  // namespace

bool is_key_column(const BoundTable& table, const TableLayout& layout, std::size_t index) {
  return std::ranges::any_of(
      table.keys, [&](const std::string& key) { return layout.get_column_index(key) == index; });
}

std::optional<FullJoinKey> find_full_join_key(std::span<const BoundTable> tables,
                                              const std::string& column) {
  const BoundTable& input = tables.front();
  const BoundTable& table = tables.back();
  if (table.join_type != plan::Join::Type::full) return std::nullopt;
  const std::span input_keys = get_input_keys(input, table);
  for (std::size_t i = 0; i < input_keys.size(); ++i) {
    if (input.layout.get_column_index(input_keys[i]) != input.layout.get_column_index(column))
      continue;
    const Field left = input.layout.project_schema({&column, 1}).fields.front();
    const Field right = table.layout.project_schema({&table.keys[i], 1}).fields.front();
    if (describe_type(left) == describe_type(right)) return FullJoinKey{i};
    return FullJoinKey{i, unify_fields(left, right).value_or(Field{left.name, DataType::string})};
  }
  return std::nullopt;
}

void widen_full_join_keys(std::span<const BoundTable> tables, Schema& input_schema) {
  for (auto&& [field, column] : std::views::zip(input_schema.fields, tables.front().columns)) {
    const auto key = find_full_join_key(tables, column);
    if (key && key->common_type) field = *key->common_type;
  }
}

Source open_source(Job& job, const plan::Scan& scan) {
  return scan.path.empty() ? static_cast<Source&>(job) : job.open_input({scan.path});
}

std::vector<BoundTable> open_tables(Job& job, const Source& source, const LogicalPlan& plan) {
  std::vector<BoundTable> tables;
  tables.push_back(sample_table(source, plan.scan));
  for (const plan::Operator& node : plan.operators) {
    const auto* const join = std::get_if<plan::Join>(&node);
    if (join == nullptr) continue;
    BoundTable table = open_joined_table(job, *join);
    BoundTable& input = tables.front();
    table.join_type = join->type;
    table.join_strategy = join->strategy;
    table.first_input_key = input.columns.size();
    for (const auto& [left_key, right_key] : list_key_pairs(*join, input, table)) {
      if (left_key.empty()) reject_empty_reference();
      if (!input.sample.is_schema_complete && !input.sample.has_column(left_key, input.options))
        input.sample = source.discover_schema(input.options);
      input.columns.push_back(left_key);
      table.keys.push_back(right_key);
    }
    tables.push_back(std::move(table));
  }
  for (BoundTable& table : tables | std::views::drop(1)) {
    const std::span input_keys = get_input_keys(tables.front(), table);
    for (std::size_t i = 0; i < input_keys.size(); ++i) {
      if (table.keys[i].empty())
        table.keys[i] = choose_default_key(tables.front(), input_keys[i], table, i + 1);
    }
  }
  return tables;
}

std::vector<ColumnReference> select_all_columns(std::span<BoundTable> tables) {
  std::vector<ColumnReference> columns;
  for (std::size_t i = 0; i < tables.size(); ++i) {
    BoundTable& table = tables[i];
    if (!has_visible_columns(table)) continue;
    const TableLayout layout = infer_table_layout(table);
    table.options.width = layout.width;
    check_projected_column_count(layout.width, layout.file);
    for (std::size_t index = 0; index < layout.width; ++index) {
      if (is_key_column(table, layout, index)) continue;
      // A unique name is preferred, because other files of the table may have another column order.
      const std::string name = layout.header.empty() ? "" : layout.header[index];
      const bool is_named = !name.empty() && layout.is_unique_name(name) &&
                            (!name.starts_with('@') || is_column_name(name));
      columns.push_back({i, is_named ? name : std::format("@{}", index + 1)});
    }
  }
  return columns;
}

}  // namespace millrace::table
