// The list of input formats, and the rules that select one for a file.
#pragma once

#include <cstdint>
#include <string_view>

#include "millrace/formats/input_format.hpp"

namespace millrace {

/// Throws a UsageError unless `name` is a value of `--format`.
void check_format_name(std::string_view name);

/// Returns the format that `--format` or `--pattern` selects, or null.
const InputFormat* find_requested_format(const TableOptions& options);

/// Returns the format whose magic number starts `prefix`, or null.
const InputFormat* match_magic_number(std::string_view prefix);
const InputFormat* match_magic_number(const ByteSource& source);

/// Returns the first format that matches `path`, or null. It does not open the file.
const InputFormat* match_path(std::string_view path);

/// Returns the value of InputFile::format_id for a file of `format`.
std::uint8_t get_format_id(const InputFormat& format);

/// Returns the format as which `file` was measured: a binary one, or get_default_input_format().
const InputFormat& find_input_format(const InputFile& file);

/// Returns the format in which a table scan reads `file`: the binary format that it was measured
/// as, the requested one, that of its extension, or else `fallback`. Throws if the file cannot have
/// the requested format.
const InputFormat& select_table_format(const InputFile& file, const TableOptions& options,
                                       const InputFormat& fallback);

/// Returns the format that TableSample::format names.
const InputFormat& get_sample_format(const TableSample& sample);

/// As select_table_format(), for a table's first file, whose content is the fallback.
const InputFormat& detect_table_format(const InputFile& file, const ByteSource& source,
                                       const TableOptions& options);

/// Returns the value of TableSample::format for `format`.
std::string_view get_sample_format_name(const InputFormat& format);

/// Returns the format of delimited text.
const InputFormat& get_default_input_format();

/// Throws a UsageError unless the format of `file` consists of lines.
void require_text_format(const InputFile& file);

/// Throws if `prefix`, the first bytes of the uncompressed file `name`, shows that it is not text.
void require_text_content(std::string_view prefix, std::string_view name);

}  // namespace millrace
