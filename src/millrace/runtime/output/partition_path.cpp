#include "millrace/runtime/output/partition_path.hpp"

#include <unicode/ustring.h>

#include <climits>
#include <format>

#include "millrace/util/error.hpp"
#include "millrace/util/strings.hpp"

namespace millrace {
namespace {

constexpr std::string_view null_partition_value = "__HIVE_DEFAULT_PARTITION__";
/// Those that Hive escapes, and those that readers would take for a glob or a form encoding.
constexpr std::string_view reserved_characters = "\"#$%'*+/:<=>?[\\]^{|}\x7F";

bool is_utf8(std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  u_strFromUTF8(nullptr, 0, nullptr, text.data(), static_cast<std::int32_t>(text.size()), &status);
  return status != U_INVALID_CHAR_FOUND;
}

/// Valid UTF-8 is not escaped, because Spark decodes each escape as a separate character.
std::string percent_encode(std::string_view text, bool escapes_first_byte) {
  const int max_plain_byte = is_utf8(text) ? 0xFF : 0x7F;
  std::string encoded;
  for (const char character : text) {
    const int byte = character & 0xFF;
    if (byte < ' ' || byte > max_plain_byte || reserved_characters.contains(character) ||
        (escapes_first_byte && encoded.empty())) {
      encoded += std::format("%{:02X}", byte);
    } else {
      encoded += character;
    }
  }
  return encoded;
}

}  // namespace

std::string format_partition_name(std::string_view column, std::optional<std::string_view> value) {
  // Readers skip a directory whose name starts with a point, and take `NULL` for a null.
  const bool resembles_null = value == null_partition_value || value == "NULL" || value == "null";
  std::string name = percent_encode(column, column.starts_with('.')) + '=';
  name += value ? percent_encode(*value, resembles_null) : std::string(null_partition_value);
  if (name.size() > NAME_MAX) {
    throw Error(std::format("--partition-by: the directory name {} is longer than {} bytes",
                            printable(name, 60), NAME_MAX));
  }
  return name;
}

}  // namespace millrace
