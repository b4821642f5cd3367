#include "streaming/key_fields.hpp"

#include <charconv>
#include <format>

#include "streaming/configuration.hpp"
#include "streaming/java.hpp"

namespace apps::streaming {
namespace {

KeyRange parse_range(std::string_view text) {
  KeyRange range;
  std::string_view remaining = text;
  bool is_valid = true;
  const auto consume = [&](char expected) {
    const bool matches = remaining.starts_with(expected);
    if (matches) remaining.remove_prefix(1);
    return matches;
  };
  const auto read_number = [&] {
    std::uint32_t number = 0;
    const auto [end, error] = std::from_chars(remaining.begin(), remaining.end(), number);
    is_valid &= error == std::errc{};
    remaining = {end, remaining.end()};
    return number;
  };
  const auto read_position = [&](std::size_t& field, std::size_t& byte) {
    field = read_number();
    if (consume('.')) byte = read_number();
    for (; remaining.find_first_of("nr") == 0; remaining.remove_prefix(1))
      (remaining.front() == 'n' ? range.is_numeric : range.is_reversed) = true;
  };
  read_position(range.first_field, range.first_byte);
  if (consume(',')) read_position(range.last_field, range.last_byte);
  if (!is_valid || !remaining.empty() || range.first_byte == 0)
    throw mr::Error(std::format("'-k{}' is not of the form -k F[.C][nr][,F[.C][nr]]", text));
  return range;
}

struct Field {
  std::size_t begin = 0;
  std::size_t size = 0;
};

/// Hadoop continues its search at a separator's second byte, but adds the separator's full size to
/// the offset. With a multi-byte separator its field offsets are therefore too large; this function
/// reproduces that.
std::optional<Field> find_field(std::string_view key, std::string_view separator,
                                std::size_t number) {
  Field field;
  for (std::size_t offset = 0;; --number) {
    const std::size_t found = key.find(separator, offset);
    field.size = std::min(found, key.size()) - offset;
    if (number <= 1) return field;
    if (found == std::string_view::npos) return std::nullopt;
    field.begin += field.size + separator.size();
    offset = found + 1;
  }
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

/// Appends: | sign | digit count | integer digits | fraction digits | 0 | tie-break byte |
///
/// For equal integers, Hadoop compares the byte after the digits or, if the field ends there, the
/// field's first byte. For an empty field, that is the key's next byte.
void append_number(mr::Buffer& buffer, std::string_view text) {
  const char first = *text.data();
  const bool has_minus = text.starts_with('-');
  text.remove_prefix(std::min(text.find_first_not_of('0', has_minus ? 1 : 0), text.size()));
  const std::string_view integer_digits = take_digits(text);
  std::string_view fraction;
  char tie_break = text.empty() ? first : text.front();
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    fraction = take_digits(text);
    fraction = fraction.substr(0, fraction.find_last_not_of('0') + 1);
    tie_break =
        has_minus || integer_digits.empty() || !fraction.empty() ? '-' : integer_digits.front();
  }
  const bool is_zero = integer_digits.empty() && fraction.empty();
  if (is_zero && tie_break == '-') tie_break = '0';

  const bool is_negative = has_minus && !is_zero;
  buffer.push_back(is_negative ? 0 : 1);
  const std::size_t begin = buffer.size();
  mr::encode<mr::EncodingMode::ordered>(buffer, integer_digits.size());
  buffer.append(integer_digits);
  buffer.append(fraction);
  buffer.push_back(0);
  buffer.push_back(static_cast<char>(tie_break ^ 0x80));  // Java's bytes are signed.
  if (is_negative) mr::reverse_order(buffer, begin);
}

/// Computes `hash = 31 * hash + byte` for each byte, unrolled by four to shorten the dependency
/// chain.
std::uint32_t add_to_hash(std::uint32_t hash, std::string_view bytes) {
  const auto get_byte = [&](std::size_t i) {
    return static_cast<std::uint32_t>(static_cast<signed char>(bytes[i]));
  };
  std::size_t i = 0;
  for (; i + 4 <= bytes.size(); i += 4)
    hash = 923521 * hash +
           (29791 * get_byte(i) + 961 * get_byte(i + 1) + 31 * get_byte(i + 2) + get_byte(i + 3));
  for (; i < bytes.size(); ++i) hash = 31 * hash + get_byte(i);
  return hash;
}

}  // namespace

KeyFields::KeyFields(std::string_view options, std::string field_separator)
    : separator(std::move(field_separator)) {
  KeyRange full_key;
  const std::vector<std::string> words = split_words(options, " \t\n\r\f");
  for (auto word = words.begin(); word != words.end(); ++word) {
    full_key.is_numeric |= *word == "-n" || *word == "-nr";
    full_key.is_reversed |= *word == "-r" || *word == "-nr";
    if (*word == "-k") {
      if (word + 1 != words.end()) ranges.push_back(parse_range(*++word));
    } else if (word->starts_with("-k")) {
      ranges.push_back(parse_range(word->substr(2)));
    }
  }
  for (KeyRange& range : ranges) {
    if (range.is_numeric || range.is_reversed) continue;
    range.is_numeric = full_key.is_numeric;
    range.is_reversed = full_key.is_reversed;
  }
  if (ranges.empty() && !options.empty()) ranges.push_back(full_key);
}

std::optional<std::string_view> KeyFields::extract_range(std::string_view key,
                                                         const KeyRange& range) const {
  const auto first = find_field(key, separator, range.first_field);
  if (!first || first->begin + range.first_byte > key.size()) return std::nullopt;
  const std::size_t begin = first->begin + range.first_byte - 1;
  std::size_t end = key.size();
  if (range.last_field != 0) {
    if (const auto last = find_field(key, separator, range.last_field))
      end = last->begin + (range.last_byte != 0 ? range.last_byte : last->size);
  }
  return key.substr(begin, std::max(begin, end) - begin);
}

void KeyFields::append_sort_key(mr::Buffer& buffer, std::string_view key) const {
  for (const KeyRange& range : ranges) {
    const std::size_t begin = buffer.size();
    const auto text = extract_range(key, range);
    buffer.push_back(text ? 1 : 0);
    if (text)
      range.is_numeric ? append_number(buffer, *text)
                       : mr::encode<mr::EncodingMode::ordered>(buffer, *text);
    if (range.is_reversed) mr::reverse_order(buffer, begin);
  }
}

std::uint32_t Partitioner::hash_key(std::string_view key) const {
  if (kind_ == Kind::text_hash) return add_to_hash(1, key);
  if (kind_ == Kind::number_hash)
    return static_cast<std::uint32_t>(java::parse_long(key).value_or(0));
  std::string storage;
  key = java::sanitize_utf8(key, storage);
  std::uint32_t hash = 0;
  if (fields_.ranges.empty())
    for (const char16_t unit : java::to_utf16(key)) hash = 31 * hash + unit;
  for (const KeyRange& range : fields_.ranges)
    hash = add_to_hash(hash, fields_.extract_range(key, range).value_or(""));
  return hash;
}

}  // namespace apps::streaming
