#include "millrace/formats/jsonl/schema_builder.hpp"

#include <algorithm>
#include <array>
#include <ranges>

namespace millrace::jsonl {
namespace {

/// A type, and the kinds of values that it holds exactly.
struct TypeRule {
  bool matches_field(const Field& field) const {
    return field.type == type && field.precision == precision && field.nested_kind == nested_kind;
  }

  unsigned kind_mask = 0;
  DataType type = DataType::json;
  std::int32_t precision = FixedPoint::max_precision;
  NestedKind nested_kind = NestedKind::list;
};

/// The first rule that holds all values of a field applies. Without one, the type is `json`.
constexpr auto type_rules = [] {
  using enum ValueKind;
  return std::to_array<TypeRule>({
      {.kind_mask = 0, .type = DataType::text},
      {to_kind_mask(boolean), DataType::boolean},
      {to_kind_mask(short_integer), DataType::int64, max_short_integer_digits},
      {to_kind_mask(short_integer, int64), DataType::int64},
      {to_kind_mask(short_integer, int64, int128), DataType::decimal},
      {to_kind_mask(short_integer, floating_point), DataType::float64},
      {to_kind_mask(short_integer, int64, floating_point), DataType::number},
      {to_kind_mask(string), DataType::string},
      {to_kind_mask(array), DataType::nested},
      {.kind_mask = to_kind_mask(object),
       .type = DataType::nested,
       .nested_kind = NestedKind::structure},
  });
}();

}  // namespace

Field SchemaBuilder::merge_fields(const Field& first, const Field& second) {
  SchemaBuilder builder;
  Node node;
  builder.add_field(node, first);
  builder.add_field(node, second);
  return make_field(node, first.name);
}

[[gnu::always_inline]] inline bool SchemaBuilder::add_value(Node& node, Cursor& cursor,
                                                            std::size_t depth) {
  if (cursor.peek() == '{' || cursor.peek() == '[')
    return cursor.call_with_copy([&](Cursor& copy) { return add_container(node, copy, depth); });
  const ValueKind kind = cursor.skip_value(depth);
  node.kind_mask |= to_kind_mask(kind);
  return kind != ValueKind::invalid;
}

bool SchemaBuilder::add_container(Node& node, Cursor& cursor, std::size_t depth) {
  node.is_opaque |= depth == max_schema_depth;
  if (node.is_opaque) return cursor.skip_value(depth) != ValueKind::invalid;
  if (cursor.peek() == '{') return add_object(node, cursor, depth);
  node.kind_mask |= to_kind_mask(ValueKind::array);
  node.elements.resize(1);
  return cursor.read_elements([&] { return add_value(node.elements.front(), cursor, depth + 1); });
}

bool SchemaBuilder::add_object(Node& node, Cursor& cursor, std::size_t depth) {
  node.kind_mask |= to_kind_mask(ValueKind::object);
  Cursor local = cursor;
  const bool is_valid = node.member_cache.read_members(
      local, name_arena_,
      [this, &node](std::string_view name) { return find_or_add_member(node, name); },
      [&](std::uint32_t index) {
        return index != NameIndex::not_found ? add_value(node.members[index], local, depth + 1)
                                             : local.skip_value(depth + 1) != ValueKind::invalid;
      });
  cursor.set_token(local.get_token());
  return is_valid;
}

void SchemaBuilder::add_field(Node& node, const Field& field) {
  if (field.nested_kind == NestedKind::map) make_opaque(node);
  if (node.is_opaque) return;
  const auto* const rule = std::ranges::find_if(
      type_rules, [&](const TypeRule& candidate) { return candidate.matches_field(field); });
  node.kind_mask |= rule != type_rules.end() ? rule->kind_mask : ~0U;
  for (const Field& child : field.details->children) {
    if (field.nested_kind == NestedKind::list) {
      node.elements.resize(1);
      add_field(node.elements.front(), child);
    } else if (const std::uint32_t index = find_or_add_member(node, name_arena_.copy(child.name));
               index != NameIndex::not_found) {
      add_field(node.members[index], child);
    }
  }
}

std::uint32_t SchemaBuilder::find_or_add_member(Node& node, std::string_view name) {
  const std::uint32_t index = node.member_names.find_name(name);
  if (index != NameIndex::not_found) return index;
  if (&node != &root_ && node.members.size() == max_struct_member_count) make_opaque(node);
  // The caller checks the limit after each row, and one row can have any number of names.
  if (node.is_opaque || (&node == &root_ && exceeds_field_limit())) return NameIndex::not_found;
  ++field_count_;
  node.members.emplace_back();
  return node.member_names.insert_name(name);
}

void SchemaBuilder::make_opaque(Node& node) {
  field_count_ -= count_fields(node);
  node = Node();
  node.is_opaque = true;
}

std::size_t SchemaBuilder::count_fields(const Node& node) {
  std::size_t count = node.members.size();
  for (const Node& child : node.members) count += count_fields(child);
  for (const Node& child : node.elements) count += count_fields(child);
  return count;
}

Field SchemaBuilder::make_field(const Node& node, const std::string& name) {
  Field field{.name = name, .type = DataType::json};
  if (node.is_opaque) {
    field.nested_kind = NestedKind::map;
    return field;
  }
  const unsigned kind_mask = node.kind_mask & ~to_kind_mask(ValueKind::null);
  const auto* const rule = std::ranges::find_if(type_rules, [&](const TypeRule& candidate) {
    return (kind_mask & ~candidate.kind_mask) == 0;
  });
  field.details->children = make_member_fields(node);
  if (rule == type_rules.end()) {
    if (!field.details->children.empty()) field.nested_kind = NestedKind::structure;
    return field;
  }
  field.type = rule->type;
  field.precision = rule->precision;
  field.nested_kind = rule->nested_kind;
  field.has_only_nulls = kind_mask == 0;
  for (const Node& element : node.elements)
    field.details->children.push_back(make_field(element, "element"));
  return field;
}

std::vector<Field> SchemaBuilder::make_member_fields(const Node& node) {
  return std::views::zip_transform(make_field, node.members, node.member_names.get_names()) |
         std::ranges::to<std::vector>();
}

}  // namespace millrace::jsonl
