#include "millrace/formats/csv/fields.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "millrace/util/limits.hpp"
#include "millrace/util/strings.hpp"

namespace millrace {
namespace {

constexpr auto npos = std::string_view::npos;

constexpr std::array<std::pair<std::string_view, char>, 12> separator_names{{
    {"tab", '\t'},
    {"\\t", '\t'},
    {"comma", ','},
    {"semicolon", ';'},
    {"bar", '|'},
    {"colon", ':'},
    {"space", ' '},
    {"blank", Dialect::whitespace},
    {"ctrl-a", '\x01'},
    {"^A", '\x01'},
    {"\\001", '\x01'},
    {"\\x01", '\x01'},
}};

std::size_t find_separator(std::string_view text, const Dialect& dialect) {
  if (dialect.has_multibyte_separator()) [[unlikely]]
    return std::min(text.find(dialect.get_separator_text()), text.size());
  if (dialect.separator != Dialect::whitespace) return find_byte(text, dialect.separator);
  std::size_t i = 0;
  while (i < text.size() &&
         (is_visible_ascii(text[i]) || get_leading_whitespace_size(text.substr(i)) == 0))
    ++i;
  return i;
}

/// As undouble_quotes(), and also decodes `\"` and `\\`. Any other backslash is literal.
std::string_view decode_escapes(std::string_view content, Arena& scratch) {
  char* const text = scratch.allocate(content.size());
  std::size_t size = 0;
  for (std::size_t i = 0; i < content.size(); ++i) {
    const std::string_view pair = content.substr(i, 2);
    if (pair == R"("")" || pair == R"(\")" || pair == R"(\\)") ++i;
    text[size++] = content[i];
  }
  return {text, size};
}

/// Removes the quoted field at the start of `input`, and returns its decoded content.
std::optional<std::string_view> consume_quoted_field(std::string_view& input,
                                                     const Dialect& dialect, Arena& scratch) {
  const std::size_t close_index = find_closing_quote(input, 1, dialect.has_backslash_escapes);
  if (close_index == npos) return std::nullopt;
  const std::string_view content =
      std::exchange(input, input.substr(close_index + 1)).substr(1, close_index - 1);
  return dialect.has_backslash_escapes ? decode_escapes(content, scratch)
                                       : undouble_quotes(content, scratch);
}

/// Removes and returns the next field. Afterwards `input` is empty or starts with a separator.
std::optional<std::string_view> consume_field(std::string_view& input, const Dialect& dialect,
                                              Arena& scratch) {
  std::string_view raw_field = input.substr(0, find_separator(input, dialect));
  const std::size_t indent = raw_field.find_first_not_of(' ');
  if (!dialect.quoted || indent == npos || raw_field[indent] != '"') {
    input.remove_prefix(raw_field.size());
    return raw_field;
  }
  input.remove_prefix(indent);
  const auto field = consume_quoted_field(input, dialect, scratch);
  const std::string_view trailing_text = input.substr(0, find_separator(input, dialect));
  input.remove_prefix(trailing_text.size());
  return trim_whitespace(trailing_text).empty() ? field : std::nullopt;
}

}  // namespace

std::string Dialect::get_separator_text() const {
  return std::string(1, separator == whitespace ? ' ' : separator) + separator_suffix.data();
}

std::optional<char> parse_separator(std::string_view name) {
  for (const auto& [known, separator] : separator_names)
    if (name == known) return separator;
  if (name.size() == 1 && name != "\n" && name != "\r" && name != "\"") return name.front();
  return std::nullopt;
}

std::string get_separator_name(char separator) {
  for (const auto& [name, known] : separator_names)
    if (separator == known) return std::string(name);
  return {'\'', separator, '\''};
}

std::string describe_separator(const Dialect& dialect) {
  return dialect.has_multibyte_separator() ? '\'' + dialect.get_separator_text() + '\''
                                           : get_separator_name(dialect.separator);
}

std::size_t find_closing_quote(std::string_view text, std::size_t begin,
                               bool has_backslash_escapes) {
  if (has_backslash_escapes) [[unlikely]] {
    constexpr std::string_view special_bytes = "\"\\";
    std::size_t index = text.find_first_of(special_bytes, begin);
    while (index != npos && (text[index] == '\\' || text.substr(index + 1).starts_with('"')))
      index = text.find_first_of(special_bytes, index + 2);
    return index;
  }
  std::size_t close_index = text.find('"', begin);
  while (close_index != npos && text.substr(close_index + 1).starts_with('"'))
    close_index = text.find('"', close_index + 2);
  return close_index;
}

std::string_view undouble_quotes(std::string_view content, Arena& scratch) {
  if (find_byte(content, '"') == content.size()) return content;
  char* const text = scratch.allocate(content.size());
  std::size_t size = 0;
  for (std::size_t i = 0; i < content.size(); i += content[i] == '"' ? 2U : 1U)
    text[size++] = content[i];
  return {text, size};
}

bool has_doubled_quotes_within_quotes(std::string_view field) {
  return field.starts_with('"') && find_closing_quote(field, 1) == field.size() - 1 &&
         field.find('"', 1) < field.size() - 1 && field.find_first_not_of('"') != npos;
}

bool needs_quotes(std::string_view field, Dialect dialect) {
  if (field.empty()) return dialect.separator == Dialect::whitespace;
  return find_separator(field, dialect) < field.size() || std::ranges::any_of(field, is_line_end) ||
         (dialect.quoted && field.find('"') != npos);
}

void append_quoted(Buffer& output, std::string_view field) {
  output.push_back('"');
  for (const char byte : field) {
    if (byte == '"') output.push_back('"');
    output.push_back(byte);
  }
  output.push_back('"');
}

void append_tsv_field(Buffer& line, std::string_view field) {
  if (needs_quotes(field, {.separator = '\t', .quoted = true})) {
    append_quoted(line, field);
  } else {
    line.append(field);
  }
  line.push_back('\t');
}

bool split_fields(std::string_view line, Dialect dialect, std::vector<std::string_view>& fields,
                  Arena& scratch) {
  const bool is_whitespace_separated = dialect.separator == Dialect::whitespace;
  const std::size_t separator_size = 1 + std::string_view(dialect.separator_suffix.data()).size();
  fields.clear();
  if (is_whitespace_separated) line = trim_whitespace(line);
  while (const auto field = consume_field(line, dialect, scratch)) {
    fields.push_back(*field);
    if (line.empty()) return true;
    if (fields.size() == max_columns) break;
    line = is_whitespace_separated ? trim_leading_whitespace(line) : line.substr(separator_size);
    if (dialect.is_spaced && line.starts_with(' ')) line.remove_prefix(1);
  }
  return false;
}

}  // namespace millrace
