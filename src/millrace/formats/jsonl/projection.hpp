// Locates the values of the projected columns in a row, and validates the row.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "millrace/formats/jsonl/member_cache.hpp"
#include "millrace/formats/jsonl/name_index.hpp"

namespace millrace::jsonl {

/// A validated value in the current block. A missing member is null.
struct Value {
  Token first_token = nullptr;
  std::uint32_t token_count = 0;
  ValueKind kind = ValueKind::null;
};

/// A tree of member names. A row has one Value, or slot, for each node.
class Projection {
 public:
  /// Returns the slot of the member at `path`.
  std::size_t add_path(std::span<const std::string> path);

  std::size_t get_slot_count() const { return nodes_.size(); }

  /// Consumes the object of a row and sets its `slots`. Returns false for a syntax error. Of the
  /// members with equal names, the last one counts.
  bool read_row(Cursor& cursor, Value* slots) {
    std::fill_n(slots, nodes_.size(), Value());
    return read_object(root_, cursor, slots, 0);
  }

 private:
  struct Node {
    NameIndex member_names;
    std::vector<std::uint32_t> member_slots;
    MemberCache member_cache;
  };

  bool read_object(Node& node, Cursor& cursor, Value* slots, std::size_t depth);
  void clear_members(const Node& node, Value* slots) const;

  Node root_;
  /// Indexed by slot.
  std::vector<Node> nodes_;
  Arena name_arena_;
};

}  // namespace millrace::jsonl
