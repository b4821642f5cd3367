#include "fuzz/checks.hpp"

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "join_spec.hpp"
#include "millrace/formats/csv/fields.hpp"
#include "millrace/formats/registry.hpp"
#include "millrace/formats/row_batch.hpp"
#include "millrace/formats/text/block_reader.hpp"
#include "millrace/io/codec_detection.hpp"
#include "millrace/runtime/cache/cache_spec.hpp"
#include "millrace/util/error.hpp"
#include "millrace/util/strings.hpp"

namespace millrace::fuzz {
namespace {

using Texts = std::vector<std::string>;

void require(bool condition, const char* violation) {
  if (!condition) throw std::logic_error(violation);
}

/// Returns nullopt if `parse` rejects its input with an Error, which is permitted.
template <class Parse>
auto try_parse(Parse parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// Divides `source` into about `split_count` splits, and returns what
/// `read_split(block_reader, begin, end, texts)` collects from them.
template <class ReadSplit>
std::optional<Texts> read_splits(const ByteSource& source, std::size_t split_count,
                                 ReadSplit read_split) {
  const std::uint64_t read_size = source.size / split_count + 1;
  return try_parse([&] {
    const std::uint64_t split_size = is_encoded(source) ? source.size : read_size;
    Texts texts;
    BlockReader block_reader(read_size);
    for (std::uint64_t begin = 0; begin < source.size; begin += split_size)
      read_split(block_reader, begin, std::min(source.size, begin + split_size), texts);
    return texts;
  });
}

void check_rows(const ByteSource& source, const TableSample& sample, const TableLayout& layout,
                const ColumnNames& columns) {
  Arena scratch;
  std::vector<std::string_view> fields;
  const auto read_split = [&](BlockReader& block_reader, std::uint64_t begin, std::uint64_t end,
                              Texts& texts) {
    const ScanOptions options{.columns = columns, .sample = &sample, .block_reader = &block_reader};
    const auto reader = get_default_input_format().open_reader({}, source, options);
    reader->seek(begin, end);
    for (RowBatch batch; batch.read_from(*reader);) {
      for (std::size_t i = 0; i < batch.size(); ++i) {
        require(split_fields(batch.lines()[i], layout.dialect, fields, scratch) &&
                    fields.at(layout.get_column_index(columns.front())) == batch.column(0)[i],
                "the vectorized parser and split_fields() disagree");
        texts.emplace_back(batch.lines()[i]);
      }
    }
  };
  require(read_splits(source, 1, read_split) == read_splits(source, 3, read_split),
          "the rows depend on the splits");
}

}  // namespace

void check_lines(std::string_view bytes) {
  const ByteSource source = make_memory_source("text", bytes);
  const auto read_split = [&](BlockReader& block_reader, std::uint64_t begin, std::uint64_t end,
                              Texts& texts) {
    block_reader.open(source, begin, end);
    while (TextBlock* block = block_reader.next()) {
      for (std::size_t i = 0; i < block->line_count(); ++i) {
        texts.emplace_back(block->line(i));
        require(texts.back().find_first_of("\r\n") == std::string::npos,
                "a line contains a line terminator");
        for (const std::string_view word : block->words(i)) texts.emplace_back(word);
      }
    }
  };
  require(read_splits(source, 1, read_split) == read_splits(source, 5, read_split),
          "the lines depend on the splits");
}

void check_table(std::string_view bytes) {
  const ByteSource source = make_memory_source("table", bytes);
  const auto sample = try_parse([&] { return TableSample::from_text(source); });
  if (!sample || sample->rows.empty()) return;
  for (const ColumnNames& columns : {ColumnNames{"2"}, ColumnNames{"k"}}) {
    if (const auto layout = try_parse([&] { return sample->infer_layout(columns, {}); }))
      check_rows(source, *sample, *layout, columns);
  }
}

void check_specs(std::string_view bytes) {
  const std::string text(bytes);
  if (const auto spec = try_parse([&] { return CacheSpec::parse(text); })) {
    require(spec->name.find('/') == std::string::npos, "a cache name has a slash");
    require(
        text.starts_with("file://") || text == spec->path || text == spec->path + '#' + spec->name,
        "a part of FILE#NAME is lost");
  }
  if (const auto spec = try_parse([&] { return apps::JoinSpec::parse(text); })) {
    require(text == spec->path + ':' + spec->keys, "a part of FILE:COL=TABLE_COL is lost");
  }
  if (const auto size = parse_size(text))
    require(!format_size(*size).empty() && *size <= INT64_MAX, "a size has wrapped around");
  if (const auto separator = parse_separator(text))
    require(*separator != '"' && *separator != '\n' && *separator != '\r',
            "an invalid separator was accepted");
}

}  // namespace millrace::fuzz
