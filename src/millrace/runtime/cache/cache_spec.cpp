#include "millrace/runtime/cache/cache_spec.hpp"

#include <filesystem>

#include "millrace/io/input_file.hpp"
#include "millrace/util/error.hpp"

namespace millrace {

CacheSpec CacheSpec::parse(const std::string& text) {
  const std::size_t hash_index = text.rfind('#');
  const bool is_named =
      hash_index != std::string::npos && text.find('/', hash_index) == std::string::npos;
  const std::filesystem::path path =
      resolve_local_path(is_named ? text.substr(0, hash_index) : text);
  CacheSpec spec{path, (path.has_filename() ? path : path.parent_path()).filename()};
  if (is_named) spec.name = text.substr(hash_index + 1);
  if (spec.path.empty() || spec.name.empty())
    throw UsageError("a cache file must be FILE or FILE#NAME, not '" + text + "'");
  return spec;
}

}  // namespace millrace
