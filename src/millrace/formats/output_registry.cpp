#include "millrace/formats/output_registry.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <filesystem>
#include <format>
#include <ranges>

#include "millrace/formats/compressor.hpp"
#include "millrace/formats/hdf5/output.hpp"
#include "millrace/formats/jsonl/output.hpp"
#include "millrace/formats/parquet/writer/output.hpp"
#include "millrace/formats/text/text_output.hpp"
#include "millrace/util/error.hpp"
#include "millrace/util/strings.hpp"

namespace millrace {
namespace {

struct OutputFormatEntry {
  std::string_view extension;
  std::unique_ptr<OutputFormat> (*create_format)(OutputContext& context);
  /// The value of `--output-format`. Empty if the format cannot write part files.
  std::string_view name{};
};

constexpr auto output_formats = std::to_array<OutputFormatEntry>({
    {".tsv", create_tsv_output, "tsv"},
    {".txt", create_text_output},
    {".csv", create_csv_output, "csv"},
    {".parquet", parquet_writer::create_output, "parquet"},
    {".jsonl", jsonl::create_output, "jsonl"},
    {".ndjson", jsonl::create_output},
    {".h5", hdf5::create_output},
    {".hdf5", hdf5::create_output},
});

std::string get_lower_case_extension(const std::filesystem::path& path) {
  return boost::to_lower_copy(path.extension().native());
}

/// Returns null if `key` is empty, or if no format has it as its `member`.
const OutputFormatEntry* find_output_format(std::string_view OutputFormatEntry::* member,
                                            std::string_view key) {
  const auto* const entry = std::ranges::find(output_formats, key, member);
  return entry != output_formats.end() && !key.empty() ? entry : nullptr;
}

std::string list_output_formats(std::string_view OutputFormatEntry::* member) {
  auto keys = output_formats | std::views::transform(member) |
              std::views::filter([](std::string_view key) { return !key.empty(); });
  return join_strings(std::ranges::to<std::vector>(keys), ", ");
}

/// Ignores a compression extension, as in `a.csv.gz`. Returns null if no format matches.
const OutputFormatEntry* find_file_format(const std::filesystem::path& path) {
  const auto name = parse_compression(get_lower_case_extension(path)) ? path.stem() : path;
  return find_output_format(&OutputFormatEntry::extension, get_lower_case_extension(name));
}

[[noreturn]] void reject_extension(const std::string& path) {
  throw UsageError(std::format(
      "cannot write {}: an output is a directory or a file with one of the extensions {}; a text "
      "format's extension may be followed by .gz or .zst",
      path, list_output_formats(&OutputFormatEntry::extension)));
}

}  // namespace

bool is_output_file_path(const std::string& path) {
  const std::string extension = get_lower_case_extension(path);
  return find_file_format(path) != nullptr || parse_compression(extension) || extension == ".bz2" ||
         extension == ".xz";
}

std::string_view get_format_extension(const std::optional<std::string>& path,
                                      const std::optional<std::string>& format_name) {
  const auto* const named = find_output_format(&OutputFormatEntry::name, format_name.value_or(""));
  if (format_name && named == nullptr) {
    throw UsageError(std::format("--output-format must be one of {}, not '{}'",
                                 list_output_formats(&OutputFormatEntry::name), *format_name));
  }
  if (!path || !is_output_file_path(*path)) return named != nullptr ? named->extension : "";
  const OutputFormatEntry* const entry = find_file_format(*path);
  if (entry == nullptr) reject_extension(*path);
  if (named != nullptr && named->create_format != entry->create_format) {
    throw UsageError(
        std::format("--output-format {} does not agree with the name {}", named->name, *path));
  }
  return entry->extension;
}

std::unique_ptr<OutputFormat> create_output_format(const std::optional<std::string>& path,
                                                   const std::optional<std::string>& format_name,
                                                   OutputContext& context) {
  const std::string_view extension = get_format_extension(path, format_name);
  if (extension.empty()) return create_text_output(context);
  auto format =
      find_output_format(&OutputFormatEntry::extension, extension)->create_format(context);
  const OutputCapabilities capabilities = format->get_capabilities();
  if (!capabilities.supports_compression && !path)
    throw UsageError(std::format("{} output needs -o", capabilities.name));
  if (!capabilities.supports_compression && context.compression != Compression::none)
    throw UsageError(std::format("--compress is for text, not for {} output", capabilities.name));
  if (!path) return format;
  if (!is_output_file_path(*path)) {
    context.part_extension = extension;
    return format;
  }
  const Compression requested = context.compression;
  context.compression =
      parse_compression(get_lower_case_extension(*path)).value_or(Compression::none);
  if (context.compression != Compression::none && !capabilities.supports_compression)
    reject_extension(*path);
  if (requested == Compression::none || requested == context.compression) return format;
  throw UsageError(std::format("--compress does not agree with the name {}, which should end in {}",
                               *path, get_extension(requested)));
}

}  // namespace millrace
