#include "millrace/formats/jsonl/projection.hpp"

namespace millrace::jsonl {

std::size_t Projection::add_path(std::span<const std::string> path) {
  std::size_t slot = 0;
  for (Node* node = &root_; const std::string& name : path) {
    const std::string_view padded_name = name_arena_.copy(name);
    if (const auto index = node->member_names.find_name(padded_name);
        index != NameIndex::not_found) {
      slot = node->member_slots[index];
    } else {
      node->member_names.insert_name(padded_name);
      slot = node->member_slots.emplace_back(static_cast<std::uint32_t>(nodes_.size()));
      nodes_.emplace_back();
    }
    node = &nodes_[slot];
  }
  return slot;
}

bool Projection::read_object(Node& node, Cursor& cursor, Value* slots, std::size_t depth) {
  const auto find_slot = [&node](std::string_view name) {
    const std::uint32_t index = node.member_names.find_name(name);
    return index == NameIndex::not_found ? index : node.member_slots[index];
  };
  Cursor local = cursor;
  const auto read_value = [&](std::uint32_t slot) {
    if (slot == NameIndex::not_found) return local.skip_value(depth + 1) != ValueKind::invalid;
    if (slots[slot].kind == ValueKind::object) [[unlikely]]
      clear_members(nodes_[slot], slots);
    const Token first_token = local.get_token();
    ValueKind kind = ValueKind::object;
    if (local.peek() != '{' || nodes_[slot].member_slots.empty()) {
      kind = local.skip_value(depth + 1);
    } else if (!local.call_with_copy([&](Cursor& copy) {
                 return read_object(nodes_[slot], copy, slots, depth + 1);
               })) {
      return false;
    }
    slots[slot] = {first_token, static_cast<std::uint32_t>(local.get_token() - first_token), kind};
    return kind != ValueKind::invalid;
  };
  const bool is_valid = node.member_cache.read_members(local, name_arena_, find_slot, read_value);
  cursor.set_token(local.get_token());
  return is_valid;
}

void Projection::clear_members(const Node& node, Value* slots) const {
  for (const std::size_t slot : node.member_slots) {
    slots[slot] = {};
    clear_members(nodes_[slot], slots);
  }
}

}  // namespace millrace::jsonl
