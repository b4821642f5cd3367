#include "millrace/formats/jsonl/nested_converter.hpp"

#include <algorithm>
#include <unordered_map>

#include "millrace/columnar/fixed_point.hpp"
#include "millrace/formats/jsonl/name_index.hpp"
#include "millrace/util/read_number.hpp"

namespace millrace::jsonl {

std::string_view NestedConverter::convert_container(const Cursor& cursor, Arena& arena) {
  const auto convert = [&](bool removes_duplicates) {
    string_arena_.clear();
    removes_duplicates_ = removes_duplicates;
    Cursor copy = cursor;
    append_value(copy);
    return writer_.finish_value(arena);
  };
  const std::string_view cell = convert(false);
  return std::exchange(may_have_duplicates_, false) ? convert(true) : cell;
}

void NestedConverter::append_value(Cursor& cursor) {
  const char first = cursor.peek();
  if (first != '[' && first != '{') return append_scalar(cursor);
  writer_.begin_container(first == '[' ? NestedKind::list : NestedKind::structure);
  if (first == '[') {
    cursor.read_elements([&] {
      append_value(cursor);
      return true;
    });
  } else if (removes_duplicates_) {
    append_distinct_members(cursor);
  } else {
    append_members(cursor);
  }
  writer_.end_container();
}

void NestedConverter::append_scalar(Cursor& cursor) {
  const Token token = cursor.get_token();
  const std::string_view text = cursor.get_text(token, token + 1);
  switch (cursor.skip_value(0)) {
    case ValueKind::null:
      return writer_.append_null();
    case ValueKind::boolean:
      return writer_.append_value(text.front() == 't');
    case ValueKind::short_integer:
    case ValueKind::int64:
      return writer_.append_value(read_number(text).int64());
    case ValueKind::int128:
      return writer_.append_value(parse_fixed_point(text, 0).value_or(FixedPoint()));
    case ValueKind::floating_point:
      return writer_.append_value(parse_double(text));
    case ValueKind::string:
      return writer_.append_string(DataType::string, cursor.decode_string(token, string_arena_));
    default:
      return writer_.append_string(DataType::json, text);
  }
}

void NestedConverter::append_members(Cursor& cursor) {
  const std::size_t first_hash = name_hashes_.size();
  cursor.read_members([&](Token token) {
    const std::string_view name = cursor.decode_string(token, string_arena_);
    name_hashes_.push_back(NameIndex::hash_name(name));
    writer_.append_name(name);
    append_value(cursor);
    return true;
  });
  const std::span hashes = std::span(name_hashes_).subspan(first_hash);
  std::ranges::sort(hashes);
  may_have_duplicates_ |= std::ranges::adjacent_find(hashes) != hashes.end();
  name_hashes_.resize(first_hash);
}

void NestedConverter::append_distinct_members(Cursor& cursor) {
  std::unordered_map<std::string_view, Token> last_tokens;
  Cursor lookahead = cursor;
  lookahead.read_members([&](Token token) {
    last_tokens[cursor.decode_string(token, string_arena_)] = token;
    return lookahead.skip_value(0) != ValueKind::invalid;
  });
  cursor.read_members([&](Token token) {
    const std::string_view name = cursor.decode_string(token, string_arena_);
    if (last_tokens[name] != token) return cursor.skip_value(0) != ValueKind::invalid;
    writer_.append_name(name);
    append_value(cursor);
    return true;
  });
}

}  // namespace millrace::jsonl
