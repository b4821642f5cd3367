#include "millrace/api/command.hpp"

#include <algorithm>
#include <cctype>
#include <format>

#include "millrace/formats/registry.hpp"

namespace millrace {
namespace {

DecimalSeparator parse_decimal_separator(const std::string& text) {
  if (text == "point" || text == "dot" || text == ".") return DecimalSeparator::point;
  if (text == "comma" || text == ",") return DecimalSeparator::comma;
  throw UsageError(std::format("--decimal must be point or comma, not '{}'", text));
}

void set_separator(TableOptions& options, const std::string& text) {
  options.separator = parse_separator(text);
  options.separator_suffix = {};
  if (options.separator) return;
  // A word is a misspelled name, such as `pipe`, and not a multi-byte delimiter.
  const bool is_word = std::ranges::all_of(text, [](unsigned char c) { return std::isalpha(c); });
  if (is_word || text.size() > Dialect::max_separator_size ||
      text.find_first_of("\"\r\n") != std::string::npos) {
    throw UsageError(std::format(
        "--delimiter must be tab, comma, semicolon, bar, colon, space, blank, ctrl-a, or 1 to {} "
        "bytes that are not a word and contain no quote or line break, not '{}'",
        Dialect::max_separator_size, text));
  }
  options.separator = text.front();
  std::ranges::copy(text.substr(1), options.separator_suffix.begin());
}

ErrorPolicy parse_error_policy(const std::string& text) {
  if (text == "fail" || text == "skip")
    return text == "skip" ? ErrorPolicy::skip : ErrorPolicy::fail;
  throw UsageError(std::format("--on-error must be fail or skip, not '{}'", text));
}

/// The table options that yield to a program's own option of the same name.
std::vector<Option> get_format_options() {
  return {
      {"--format", "NAME", "csv, tsv, jsonl, parquet, hdf5 or access-log; detected by default",
       Option::repeatable},
      {"--pattern", "REGEX", "Each line is a row, and each named group a column",
       Option::repeatable},
      {"--null", "TEXT", "A further marker for a missing value", Option::repeatable},
      {"--on-error", "fail|skip", "What to do with a malformed row (default fail)"},
      {"--rejects", "FILE", "List the file, line and reason of each skipped row"},
  };
}

}  // namespace

std::vector<std::string> Arguments::values(std::string_view name) const {
  std::vector<std::string> matches;
  for (const ParsedOption& option : options)
    if (option.name == name) matches.push_back(option.value);
  return matches;
}

std::vector<Option> get_runtime_options() {
  return {
      {"--overwrite", "", "Replace an existing output once the new one is complete"},
      {"--memory", "SIZE", "The memory budget of each rank, such as 64M or 4G"},
      {"--scratch", "DIR", "The directory for spill files"},
      {"--checkpoint-every", "SECONDS", "The interval between checkpoints (default 600)"},
      {"--quiet", "", "Print no progress and no summary"},
      {"--report-keys", "", "Record the values of the hot keys in _report.json"},
  };
}

std::vector<Option> with_table_options(std::vector<Option> options) {
  options.push_back(
      {"--header", "", "The table's first row names its columns", Option::repeatable});
  options.push_back({"--no-header", "", "The table's first row is data", Option::repeatable});
  options.push_back({"--delimiter", "TEXT",
                     "Up to 12 bytes, or tab, comma, semicolon, bar, colon, blank or ctrl-a",
                     Option::repeatable});
  options.push_back(
      {"--quotes", "", "Fields may be enclosed in double quotes", Option::repeatable});
  options.push_back({"--no-quotes", "", "Double quotes are plain text", Option::repeatable});
  options.push_back({"--backslash-escapes", "",
                     R"(Within quotes, \" is a quote and \\ is a backslash)", Option::repeatable});
  options.push_back({"--no-comments", "", "Lines that start with # are rows", Option::repeatable});
  options.push_back(
      {"--decimal", "SEPARATOR", "The decimal separator: point or comma", Option::repeatable});
  for (Option& option : get_format_options())
    if (!std::ranges::contains(options, option.name, &Option::name))
      options.push_back(std::move(option));
  return options;
}

void apply_table_option(TableOptions& options, const Arguments::ParsedOption& option) {
  if (option.name == "--header" || option.name == "--no-header")
    options.has_header = option.name == "--header";
  if (option.name == "--quotes" || option.name == "--no-quotes")
    options.quoted = option.name == "--quotes";
  if (option.name == "--decimal") options.decimal_separator = parse_decimal_separator(option.value);
  if (option.name == "--backslash-escapes") options.has_backslash_escapes = true;
  if (option.name == "--no-comments") options.allows_comments = false;
  if (option.name == "--delimiter") set_separator(options, option.value);
  if (option.name == "--format") {
    check_format_name(option.value);
    options.format = option.value;
  }
  if (option.name == "--pattern") options.pattern = option.value;
  if (option.name == "--null") options.null_markers.push_back(option.value);
  if (option.name == "--on-error") options.error_policy = parse_error_policy(option.value);
  if (option.name == "--rejects") options.rejects_path = option.value;
}

}  // namespace millrace
