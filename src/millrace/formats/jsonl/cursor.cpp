#include "millrace/formats/jsonl/cursor.hpp"

namespace millrace::jsonl {

bool Cursor::skip_container(std::size_t depth) {
  if (depth == max_nesting_depth) return false;
  Cursor local = *this;
  const auto skip_child = [&](auto... /*name*/) {
    return local.skip_value(depth + 1) != ValueKind::invalid;
  };
  const bool is_valid =
      peek() == '{' ? local.read_members(skip_child) : local.read_elements(skip_child);
  token_ = local.token_;
  return is_valid;
}

}  // namespace millrace::jsonl
