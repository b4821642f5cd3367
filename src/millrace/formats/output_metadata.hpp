// The dialect and column names that an output directory records for its part files.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "millrace/formats/table_options.hpp"

namespace millrace {

/// The "table" member of `_report.json`. It replaces layout inference when the output is read.
struct OutputMetadata {
  bool is_known = false;
  Dialect dialect;
  /// The job copied complete lines. If they contain the input's separator, they have its dialect.
  bool is_copy = false;
  bool has_header = false;
  /// The column names, if the job declared them without writing a header.
  std::vector<std::string> columns{};
  /// Some fields are quoted while others start with a literal quote, so no dialect fits all rows.
  bool is_ambiguous = false;
  /// The copied lines may have quoting that `dialect` does not record, so a reader must infer it.
  bool is_quoting_unknown = false;

  std::string json() const;
};

/// The result's `is_known` is false unless `directory` is a Millrace output directory.
OutputMetadata read_output_metadata(const std::filesystem::path& directory);

/// Returns the metadata of the output of `file`, if that is a part file. It may be in `COL=VALUE`
/// subdirectories.
OutputMetadata read_part_metadata(const std::filesystem::path& file);

}  // namespace millrace
