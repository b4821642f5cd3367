#include "millrace/formats/registry.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <ranges>

#include "millrace/formats/csv/csv_format.hpp"
#include "millrace/formats/hdf5/hdf5_format.hpp"
#include "millrace/formats/jsonl/jsonl_format.hpp"
#include "millrace/formats/log/log_formats.hpp"
#include "millrace/formats/parquet/parquet_format.hpp"
#include "millrace/io/binary_formats.hpp"
#include "millrace/util/error.hpp"
#include "millrace/util/strings.hpp"

namespace millrace {
namespace {

struct InputFormatEntry {
  /// The value of `--format`.
  std::string_view name;
  const InputFormat& (*get_format)();
};

/// In order of precedence.
constexpr auto input_formats = std::to_array<InputFormatEntry>({
    {"hdf5", get_hdf5_input_format},
    {"parquet", get_parquet_input_format},
    {"jsonl", get_jsonl_input_format},
    {"csv", get_csv_input_format},
    {"tsv", get_csv_input_format},
    {"access-log", get_access_log_format},
});

constexpr std::string_view pattern_format_name = "pattern";

const InputFormatEntry* find_format_entry(const auto& predicate) {
  const auto* const entry = std::ranges::find_if(
      input_formats, [&](const InputFormatEntry& other) { return predicate(other.get_format()); });
  return entry != input_formats.end() ? entry : nullptr;
}

const InputFormat* find_format(const auto& predicate) {
  const InputFormatEntry* const entry = find_format_entry(predicate);
  return entry != nullptr ? &entry->get_format() : nullptr;
}

const InputFormat& get_named_format(std::string_view name) {
  const auto* const entry = std::ranges::find(input_formats, name, &InputFormatEntry::name);
  if (entry != input_formats.end()) return entry->get_format();
  throw UsageError(std::format(
      "--format must be one of {}, not '{}'",
      join_strings(input_formats | std::views::transform(&InputFormatEntry::name), ", "), name));
}

/// Returns the format of a text file whose name does not determine one.
const InputFormat& detect_text_format(const InputFile& file, const ByteSource& source) {
  // If the magic number is that of a binary format, then planning could not measure the file.
  if (const InputFormat* const format = match_magic_number(source);
      format != nullptr && !file.is_stream)
    format->measure_file(file, source);
  Stream stream = open_decoded(source);
  const std::string_view prefix = stream.peek(Stream::block_size);
  const InputFormat* const detected =
      find_format([&](const InputFormat& format) { return format.matches_text(prefix); });
  return detected != nullptr ? *detected : get_default_input_format();
}

}  // namespace

void check_format_name(std::string_view name) { get_named_format(name); }

const InputFormat* find_requested_format(const TableOptions& options) {
  if (options.pattern.empty())
    return options.format.empty() ? nullptr : &get_named_format(options.format);
  if (!options.format.empty()) throw UsageError("a table cannot have both --format and --pattern");
  return &get_pattern_format();
}

const InputFormat* match_magic_number(std::string_view prefix) {
  return find_format([&](const InputFormat& format) {
    return !format.get_magic_number().empty() && prefix.starts_with(format.get_magic_number());
  });
}

const InputFormat* match_magic_number(const ByteSource& source) {
  std::string prefix(std::min<std::uint64_t>(source.size, 8), '\0');
  if (!prefix.empty()) source.read_at(0, prefix);
  return match_magic_number(prefix);
}

const InputFormat* match_path(std::string_view path) {
  return find_format([&](const InputFormat& format) { return format.matches_file(path); });
}

std::uint8_t get_format_id(const InputFormat& format) {
  if (format.is_text()) return 0;
  const InputFormatEntry* const entry =
      find_format_entry([&](const InputFormat& other) { return &other == &format; });
  return static_cast<std::uint8_t>(entry - input_formats.data() + 1);
}

const InputFormat& find_input_format(const InputFile& file) {
  return file.format_id == 0 ? get_default_input_format()
                             : input_formats.at(file.format_id - 1UZ).get_format();
}

const InputFormat& select_table_format(const InputFile& file, const TableOptions& options,
                                       const InputFormat& fallback) {
  const InputFormat* const requested = find_requested_format(options);
  if (requested != nullptr) {
    if (get_format_id(*requested) == file.format_id) return *requested;
    throw Error(std::format("{} is not in {} format", file.path, requested->get_name()));
  }
  if (file.format_id != 0) return find_input_format(file);
  const InputFormat* const matched = match_path(file.path);
  return matched != nullptr && matched->is_text() ? *matched : fallback;
}

const InputFormat& get_sample_format(const TableSample& sample) {
  if (sample.format == pattern_format_name) return get_pattern_format();
  return sample.format.empty() ? get_default_input_format() : get_named_format(sample.format);
}

const InputFormat& detect_table_format(const InputFile& file, const ByteSource& source,
                                       const TableOptions& options) {
  const bool is_determined = file.format_id != 0 || find_requested_format(options) != nullptr ||
                             options.separator || options.has_header;
  return select_table_format(
      file, options, is_determined ? get_default_input_format() : detect_text_format(file, source));
}

std::string_view get_sample_format_name(const InputFormat& format) {
  if (&format == &get_default_input_format()) return {};
  const InputFormatEntry* const entry =
      find_format_entry([&](const InputFormat& other) { return &other == &format; });
  return entry != nullptr ? entry->name : pattern_format_name;
}

const InputFormat& get_default_input_format() { return get_csv_input_format(); }

void require_text_format(const InputFile& file) {
  if (file.format_id == 0) return;
  throw UsageError(std::format("{} is a table in {} format, which has columns and no lines",
                               file.path, find_input_format(file).get_name()));
}

void require_text_content(std::string_view prefix, std::string_view name) {
  if (const InputFormat* const format = match_magic_number(prefix))
    throw Error(std::format("{} is in {} format, not text", name, format->get_name()));
  const std::string_view description = describe_unsupported_format(prefix, name);
  if (!description.empty()) throw Error(std::format("{} {}", name, description));
}

}  // namespace millrace
