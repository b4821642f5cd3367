#include "millrace/formats/hdf5/pandas_names.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>

namespace millrace {
namespace {

void append_utf8(std::string& output, std::uint32_t code_point) {
  if (code_point < 0x80) return output.push_back(static_cast<char>(code_point));
  const unsigned trailing_byte_count =
      1U + (code_point >= 0x800 ? 1U : 0U) + (code_point >= 0x10000 ? 1U : 0U);
  output.push_back(
      static_cast<char>(0xFF80U >> trailing_byte_count | code_point >> 6 * trailing_byte_count));
  for (unsigned i = trailing_byte_count; i-- > 0;)
    output.push_back(static_cast<char>(0x80 | (code_point >> 6 * i & 0x3F)));
}

/// Converts to UTF-8 from Latin-1 with `\uXXXX` and `\UXXXXXXXX` escapes.
std::string decode_pickled_string(std::string_view text) {
  std::string name;
  while (!text.empty()) {
    std::uint32_t code_point = static_cast<unsigned char>(text.front());
    std::size_t size = 1;
    if (text.starts_with("\\u") || text.starts_with("\\U")) {
      size = std::min<std::size_t>(text[1] == 'u' ? 6 : 10, text.size());
      std::from_chars(text.data() + 2, text.data() + size, code_point, 16);
    }
    append_utf8(name, code_point);
    text.remove_prefix(size);
  }
  return name;
}

}  // namespace

std::vector<std::string> unpickle_names(std::string_view pickle) {
  if (!pickle.starts_with("(l")) return {};
  std::vector<std::string> names;
  for (pickle.remove_prefix(2); !pickle.empty() && pickle != ".";) {
    const char operation = pickle.front();
    const std::size_t end = operation == 'a' ? 0 : pickle.find('\n');
    if (end == std::string_view::npos) return {};
    if (operation == 'V' || operation == 'I') {
      names.push_back(decode_pickled_string(pickle.substr(1, end - 1)));
    } else if (operation != 'a' && operation != 'p') {
      return {};
    }
    pickle.remove_prefix(end + 1);
  }
  return names;
}

}  // namespace millrace
