#include "millrace/util/error.hpp"

#include <cerrno>
#include <format>
#include <system_error>

namespace millrace {

void throw_errno(std::string_view action, std::string_view path) {
  const std::string reason = std::generic_category().message(errno);
  throw Error(std::format("cannot {} {}: {}", action, path, reason));
}

}  // namespace millrace
