// Compares the JSON Lines reader with nlohmann/json, and with itself on other splits.
#include <algorithm>
#include <format>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "fuzz/checks.hpp"
#include "millrace/columnar/json_text.hpp"
#include "millrace/formats/jsonl/jsonl_format.hpp"
#include "millrace/formats/schema_union.hpp"
#include "millrace/formats/text/block_reader.hpp"
#include "millrace/io/codec_detection.hpp"
#include "millrace/util/error.hpp"

namespace millrace::fuzz {
namespace {

struct JsonRow {
  bool operator==(const JsonRow&) const = default;

  std::string line;
  /// The JSON text of each column.
  std::vector<std::string> cells;
};

struct JsonTable {
  Schema schema;
  std::vector<JsonRow> rows;
};

void require_json(bool condition, std::string_view violation, std::string_view line) {
  if (!condition) throw std::logic_error(std::format("{}: {}", violation, line));
}

void append_json_rows(BatchReader& reader, std::vector<JsonRow>& rows) {
  Buffer json;
  while (const RecordBatch* const batch = reader.read_batch()) {
    for (std::size_t row = 0; row < batch->row_count; ++row) {
      rows.push_back({std::string(batch->lines[row]), {}});
      for (const Column& column : batch->columns) {
        json.clear();
        append_json_value(column, row, json);
        rows.back().cells.emplace_back(json.view());
      }
    }
  }
}

/// Skips malformed lines. The schema is that of the first `schema_bytes`.
JsonTable read_json_table(const ByteSource& source, std::uint64_t split_bytes,
                          std::uint64_t schema_bytes) {
  const InputFormat& format = get_jsonl_input_format();
  BlockReader block_reader(split_bytes);
  ScanOptions options{.block_reader = &block_reader};
  options.table_options.error_policy = ErrorPolicy::skip;
  SchemaUnion schemas(format);
  for (std::uint64_t begin = 0; begin < schema_bytes; begin += split_bytes) {
    const std::uint64_t end = std::min(schema_bytes, begin + split_bytes);
    schemas.add_schema(format.discover_schema({}, source, begin, end, options), source.name);
  }
  JsonTable table{schemas.get_schema(), {}};
  const TableLayout layout = TableSample{.file = "", .schema = table.schema}.infer_layout({}, {});
  for (std::size_t number = 1; number <= layout.width; ++number)
    options.columns.push_back(std::format("@{}", number));
  options.schema = &table.schema;
  options.first_layout = &layout;
  const auto reader = format.open_reader({}, source, options);
  for (std::uint64_t begin = 0; begin < source.size; begin += split_bytes) {
    reader->seek(begin, std::min(source.size, begin + split_bytes));
    append_json_rows(*reader, table.rows);
  }
  return table;
}

/// Whether the two parsers may differ in what they accept.
bool may_use_extension(std::string_view line) {
  constexpr auto markers =
      std::to_array<std::string_view>({"NaN", "Infinity", "\\ud", "\\uD", byte_order_mark});
  return line.contains('\0') ||
         std::ranges::any_of(markers, [&](auto marker) { return line.contains(marker); });
}

void compare_line(std::string_view line, const JsonRow* row, const Schema& schema) {
  using Json = nlohmann::json;
  if (may_use_extension(line)) return;
  Json expected;
  try {
    expected = Json::parse(line);
  } catch (const Json::out_of_range&) {
    return;  // A number overflows a double.
  } catch (const Json::parse_error&) {
    expected = nullptr;
  }
  require_json(expected.is_object() == (row != nullptr), "the parsers disagree on validity", line);
  if (row == nullptr) return;
  for (std::size_t index = 0; index < row->cells.size(); ++index) {
    require_json(
        Json::parse(row->cells[index]) == expected.value(schema.fields[index].name, Json()),
        "the parsers disagree on a value", line);
  }
}

void compare_lines(const ByteSource& source, const JsonTable& table) {
  auto next_row = table.rows.begin();
  BlockReader reader;
  reader.open(source);
  while (const TextBlock* const block = reader.next()) {
    for (std::size_t index = 0; index < block->line_count(); ++index) {
      const bool is_row = next_row != table.rows.end() && next_row->line == block->line(index);
      compare_line(block->line(index), is_row ? &*next_row++ : nullptr, table.schema);
    }
  }
}

}  // namespace

void check_json_lines(std::string_view bytes) {
  const ByteSource source = make_memory_source("rows", bytes);
  if (bytes.empty() || is_encoded(source)) return;
  for (const std::uint64_t schema_bytes : {source.size, source.size / 3}) {
    JsonTable table;
    try {
      table = read_json_table(source, source.size, schema_bytes);
    } catch (const Error&) {
      return;  // The bytes are in a binary format.
    }
    const JsonTable split_table = read_json_table(source, source.size / 5 + 1, schema_bytes);
    require_json(serialize(table.schema) == serialize(split_table.schema),
                 "the schema depends on the splits", bytes);
    require_json(table.rows == split_table.rows, "the rows depend on the splits", bytes);
    compare_lines(source, table);
  }
}

}  // namespace millrace::fuzz
