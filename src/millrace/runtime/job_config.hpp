// The options of a job, as a struct. The command line is parsed into it.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "millrace/formats/row_writer.hpp"
#include "millrace/formats/table_options.hpp"
#include "millrace/util/error.hpp"
#include "millrace/util/strings.hpp"

namespace millrace {

/// Must be identical on all ranks. Each comment starts with the equivalent command-line option.
struct JobConfig {
  /// `INPUT...`: files, directories and glob patterns.
  std::vector<std::string> inputs{};
  /// `--header`, `--delimiter` and the other table options. Unset fields are inferred per file.
  TableOptions table_options{};
  /// Set by the parser if a table option is malformed. A program may define an option of the same
  /// name, so this is thrown as a UsageError only when the job reads a table.
  std::string table_options_error{};

  /// `-o`: the target of Flow::write(). Standard output if unset or `-`.
  std::optional<std::string> output_path{};
  /// `--overwrite`: whether an output may replace an earlier result.
  bool overwrite = false;
  /// `--parts`: the number of part files in `output_path`.
  std::optional<std::size_t> part_count{};
  /// `--compress`: the codec of those part files.
  Compression compression = Compression::none;
  /// `--output-format`: `tsv`, `csv`, `jsonl` or `parquet`, for a directory or standard output.
  std::optional<std::string> output_format{};
  /// `--partition-by`: the output columns that become `COL=VALUE` subdirectories of `output_path`.
  std::vector<std::string> partition_columns{};

  /// `--cache` and `--archive`: each element is `FILE` or `FILE#NAME`.
  std::vector<std::string> cache_files{};
  std::vector<std::string> cache_archives{};
  /// `-D`: names and values for Job::param(). If a name repeats, its last value applies.
  std::vector<std::pair<std::string, std::string>> parameters{};

  /// `--memory`: the budget of each rank, by default its fraction of the node's free memory. A
  /// smaller budget spills more.
  std::optional<std::uint64_t> memory_bytes{};
  /// `--scratch`: the directory for spill files.
  std::optional<std::string> scratch_directory{};
  /// `--checkpoint-every`: a shorter interval loses less work in a crash and costs more I/O.
  std::chrono::duration<double> checkpoint_interval{600};

  /// `--quiet`: suppresses the progress line and the summary.
  bool quiet = false;
  /// `--report-keys`: records the values of the hot keys in `_report.json`.
  bool report_keys = false;

  /// Returns the last value of the parameter `name`, or null.
  const std::string* find_parameter(std::string_view name) const;

  /// Throws UsageError if a numeric option is out of range.
  void validate() const;
};

/// The representation in which the default output takes rows without converting them.
enum class OutputKind : std::uint8_t {
  /// Lines of any format, since the output is standard output and no format is requested.
  standard_output,
  delimited_text,
  json_lines,
  /// RecordBatches: Parquet, HDF5, and any format with `--partition-by`.
  typed,
};

OutputKind get_output_kind(const JobConfig& config);

/// Parses `text` as a string, bool or number. Throws a UsageError that names `setting` on failure.
template <class T>
T parse_setting(std::string_view setting, const std::string& text) {
  std::optional<T> value;
  std::string_view expected = std::is_unsigned_v<T> ? "a non-negative integer" : "a number";
  if constexpr (std::is_same_v<T, std::string>) {
    value = text;
  } else if constexpr (std::is_same_v<T, bool>) {
    expected = "true or false";
    if (text == "true" || text == "false") value = text == "true";
  } else {
    value = parse_number<T>(text);
  }
  if (value) return *value;
  throw UsageError(std::string(setting) + " must be " + std::string(expected) + ", not '" + text +
                   "'");
}

/// Redacts the parameters of `-D`, `-cmdenv` and `-jobconf`, and the value of an option whose own
/// name suggests a secret, such as `--password`.
std::vector<std::string> redact_command_line(std::vector<std::string> words);

/// Redacts the notes of the form NAME=VALUE, and the copies of their secrets in other such notes,
/// which result from Hadoop's `${NAME}` substitution.
std::vector<std::string> redact_notes(std::vector<std::string> notes);

}  // namespace millrace
