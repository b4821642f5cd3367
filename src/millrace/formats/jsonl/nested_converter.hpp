// Converts JSON arrays and objects to the cells of a `nested` column.
#pragma once

#include <vector>

#include "millrace/columnar/nested.hpp"
#include "millrace/formats/jsonl/cursor.hpp"

namespace millrace::jsonl {

/// Each scalar keeps the narrowest type that holds it. Of the members with equal names, only the
/// last one is kept.
class NestedConverter {
 public:
  /// `cursor` must be at a valid container. The result is in `arena`.
  std::string_view convert_container(const Cursor& cursor, Arena& arena);

 private:
  void append_value(Cursor& cursor);
  void append_scalar(Cursor& cursor);
  void append_members(Cursor& cursor);
  void append_distinct_members(Cursor& cursor);

  NestedWriter writer_;
  Arena string_arena_;
  /// The hashes of the member names of all open objects.
  std::vector<std::uint64_t> name_hashes_;
  bool may_have_duplicates_ = false;
  bool removes_duplicates_ = false;
};

}  // namespace millrace::jsonl
