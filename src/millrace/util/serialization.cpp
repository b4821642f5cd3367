#include "millrace/util/serialization.hpp"

namespace millrace::detail {

using namespace std::string_view_literals;

void write_escaped(Buffer& output, std::string_view text) {
  for (std::size_t zero_index = 0; (zero_index = find_byte(text, '\0')) != text.size();) {
    output.append(text.substr(0, zero_index + 1));
    output.push_back('\xFF');
    text.remove_prefix(zero_index + 1);
  }
  output.append(text);
  output.append("\0\0"sv);
}

std::string_view read_escaped(const char*& input, const char* end, Arena& scratch) {
  const std::string_view remaining(input, end);
  const std::size_t first_zero = remaining.find('\0');
  const bool has_no_escapes = remaining[first_zero + 1] == '\0';
  const std::string_view escaped =
      remaining.substr(0, has_no_escapes ? first_zero : remaining.find("\0\0"sv, first_zero));
  input += escaped.size() + 2;
  if (has_no_escapes) return escaped;

  char* const text = scratch.allocate(escaped.size());
  std::size_t size = 0;
  for (std::size_t i = 0; i < escaped.size(); i += escaped[i] == '\0' ? 2U : 1U)
    text[size++] = escaped[i];
  return {text, size};
}

}  // namespace millrace::detail
