// Paths of the form `FILE:/OBJECT`, which address one table inside a container file.
#pragma once

#include <string_view>

namespace millrace {

/// Returns `path` without its `:/OBJECT` suffix, if it has one. It accesses the file system only if
/// `path` contains `:/`, because the name of a directory may end in a colon.
std::string_view get_file_path(std::string_view path);

/// Whether `path` has a `:/OBJECT` suffix.
inline bool has_object_suffix(std::string_view path) { return get_file_path(path) != path; }

}  // namespace millrace
