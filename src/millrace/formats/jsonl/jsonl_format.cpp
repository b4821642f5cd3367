#include "millrace/formats/jsonl/jsonl_format.hpp"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <format>

#include "millrace/formats/jsonl/line_parser.hpp"
#include "millrace/formats/jsonl/reader.hpp"
#include "millrace/formats/jsonl/schema_builder.hpp"
#include "millrace/formats/text/text_format.hpp"
#include "millrace/util/error.hpp"

namespace millrace::jsonl {
namespace {

/// The sample has the lines that start before this offset.
constexpr std::uint64_t sample_bytes = 1_MiB;

/// Ignores letter case and a compression suffix.
bool has_extension(std::string_view path, std::string_view extension) {
  const auto ends_with = [&](std::string_view suffix) {
    return path.size() >= suffix.size() &&
           boost::iequals(path.substr(path.size() - suffix.size()), suffix);
  };
  if (has_compressed_extension(path) || ends_with(".xz") || ends_with(".lz4"))
    path = path.substr(0, path.rfind('.'));
  return ends_with(extension);
}

/// Removes a byte-order mark and whitespace from the start of a file.
std::string_view skip_to_first_token(std::string_view prefix) {
  if (prefix.starts_with(byte_order_mark)) prefix.remove_prefix(byte_order_mark.size());
  return {std::ranges::find_if_not(prefix, is_json_whitespace), prefix.end()};
}

/// It reads no complete line, because the array may be one line of any length. `--on-error skip`
/// does not apply, since it would drop most of the file.
void reject_array_file(const InputFile& file, const ByteSource& source) {
  if (!has_extension(file.path, ".json")) return;
  Stream stream = open_decoded(source);
  if (skip_to_first_token(stream.peek(small_page_bytes)).starts_with('['))
    throw Error(std::format("{} holds one JSON array, but {}", source.name, array_explanation));
}

/// Returns the schema of the lines that start in [begin, end) and, in the decoded text, before
/// `offset_limit`.
TableSample infer_schema(const InputFile& file, const ByteSource& source, std::uint64_t begin,
                         std::uint64_t end, std::uint64_t offset_limit,
                         const ScanOptions& options) {
  if (begin == 0) reject_array_file(file, source);
  SchemaBuilder builder;
  const auto add_row = [&](Cursor& cursor) { return builder.add_row(cursor); };
  const auto skip_row = [](Cursor& cursor) { return cursor.skip_value(0) != ValueKind::invalid; };
  TableSample sample{.file = std::string(file.path)};
  LineParser parser(source, options);
  parser.seek(begin, end);
  while (parser.get_unread_count() != 0 || parser.read_block()) {
    const std::uint64_t offset = parser.get_next_offset();
    sample.is_schema_complete = offset < offset_limit;
    if (!sample.is_schema_complete) break;
    if (options.table_options.error_policy == ErrorPolicy::fail) {
      parser.parse_line(add_row);
    } else if (Cursor cursor = parser.get_cursor(); !parser.parse_line(skip_row).empty()) {
      add_row(cursor);  // A skipped line must add no field.
    }
    if (builder.exceeds_field_limit()) {
      reject_line(source, offset,
                  std::format("the rows have more than {} distinct fields", max_field_count));
    }
  }
  sample.schema = builder.get_schema();
  return sample;
}

class JsonLinesFormat final : public TextFormat {
 public:
  std::string_view get_name() const override { return "JSON Lines"; }

  bool matches_file(std::string_view path) const override {
    return has_extension(path, ".jsonl") || has_extension(path, ".json") ||
           has_extension(path, ".ndjson");
  }

  /// The first line must be an object, or start like one if it is longer than `prefix`.
  bool matches_text(std::string_view prefix) const override {
    prefix = skip_to_first_token(prefix);
    if (!prefix.starts_with('{')) return false;
    const std::size_t line_size = prefix.find_first_of("\r\n");
    if (line_size == std::string_view::npos && prefix.size() > small_page_bytes)
      return skip_to_first_token(prefix.substr(1)).starts_with('"');
    return Tokenizer().is_valid_value(prefix.substr(0, line_size));
  }

  TableSample inspect_file(const InputFile& file, const ByteSource& source,
                           const TableOptions& options) const override {
    return infer_schema(file, source, 0, source.size, sample_bytes, {.table_options = options});
  }

  SchemaScope get_schema_scope() const override { return SchemaScope::all_rows; }

  Schema discover_schema(const InputFile& file, const ByteSource& source, std::uint64_t begin,
                         std::uint64_t end, const ScanOptions& options) const override {
    return infer_schema(file, source, begin, end, UINT64_MAX, options).schema;
  }

  std::optional<Field> merge_fields(const Field& first, const Field& second) const override {
    return SchemaBuilder::merge_fields(first, second);
  }

  /// Requires ScanOptions::schema.
  std::unique_ptr<BatchReader> open_reader(const InputFile& file, const ByteSource& source,
                                           const ScanOptions& options) const override {
    reject_array_file(file, source);
    return create_reader(file, source, options, *options.first_layout);
  }
};

}  // namespace
}  // namespace millrace::jsonl

const millrace::InputFormat& millrace::get_jsonl_input_format() {
  static constexpr jsonl::JsonLinesFormat format;
  return format;
}
