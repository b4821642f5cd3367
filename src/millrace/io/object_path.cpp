#include "millrace/io/object_path.hpp"

#include <filesystem>

namespace millrace {

std::string_view get_file_path(std::string_view path) {
  std::error_code ignored;
  std::size_t colon = path.find(":/");
  while (colon != std::string_view::npos &&
         std::filesystem::is_directory(path.substr(0, colon + 1), ignored))
    colon = path.find(":/", colon + 1);
  return path.substr(0, colon);
}

}  // namespace millrace
