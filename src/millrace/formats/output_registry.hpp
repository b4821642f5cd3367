// Selects an OutputFormat by name, or by the extension of the output path.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "millrace/formats/output_format.hpp"

namespace millrace {

/// Whether `path` has the extension of a format or a compression codec, in any letter case. Any
/// other path is an output directory.
bool is_output_file_path(const std::string& path);

/// Returns the extension, such as `.csv`, of the format `format_name` or else of the file `path`.
/// It is empty for the default format. Throws if either is unsupported, or if they disagree.
std::string_view get_format_extension(const std::optional<std::string>& path,
                                      const std::optional<std::string>& format_name);

/// Returns the format of an output, and sets `context.part_extension` and, from the extension of a
/// file, `context.compression`. `path` is unset for standard output. Borrows `context`.
std::unique_ptr<OutputFormat> create_output_format(const std::optional<std::string>& path,
                                                   const std::optional<std::string>& format_name,
                                                   OutputContext& context);

}  // namespace millrace
