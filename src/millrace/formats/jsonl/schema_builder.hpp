// Infers the schema of JSON Lines from its rows.
#pragma once

#include <vector>

#include "millrace/columnar/schema.hpp"
#include "millrace/formats/jsonl/member_cache.hpp"
#include "millrace/formats/jsonl/name_index.hpp"

namespace millrace::jsonl {

/// A nested object with more distinct member names, or a container at a greater depth, is `json`.
inline constexpr std::size_t max_struct_member_count = 500;
inline constexpr std::size_t max_schema_depth = 32;
/// The maximum number of fields at all depths.
inline constexpr std::size_t max_field_count = 50'000;

/// The result does not depend on how the rows are divided among builders whose fields are merged,
/// because a Field records all that a merge needs:
///
///   int64   `precision` is max_short_integer_digits if a double holds every value
///   json    `nested_kind` is `structure` if some values are objects, whose members are the
///           `children`, and `map` if a limit above is exceeded
class SchemaBuilder {
 public:
  /// Consumes the object of a row, and returns false for a syntax error.
  bool add_row(Cursor& cursor) { return add_object(root_, cursor, 0); }

  bool exceeds_field_limit() const { return field_count_ > max_field_count; }

  /// Returns the fields in order of first appearance.
  Schema get_schema() const { return {make_member_fields(root_)}; }

  static Field merge_fields(const Field& first, const Field& second);

 private:
  /// The values at one path.
  struct Node {
    /// Has one bit per ValueKind.
    unsigned kind_mask = 0;
    /// Whether a limit is exceeded, so that the children are not recorded.
    bool is_opaque = false;
    NameIndex member_names;
    MemberCache member_cache;
    std::vector<Node> members;
    /// Has one node if some value is an array.
    std::vector<Node> elements;
  };

  // `depth` is the number of containers around the value.
  bool add_value(Node& node, Cursor& cursor, std::size_t depth);
  bool add_container(Node& node, Cursor& cursor, std::size_t depth);
  bool add_object(Node& node, Cursor& cursor, std::size_t depth);
  void add_field(Node& node, const Field& field);

  /// Returns the index in `node.members`, or NameIndex::not_found if a limit is exceeded.
  std::uint32_t find_or_add_member(Node& node, std::string_view name);
  void make_opaque(Node& node);

  static std::size_t count_fields(const Node& node);
  static Field make_field(const Node& node, const std::string& name);
  static std::vector<Field> make_member_fields(const Node& node);

  Node root_;
  std::size_t field_count_ = 0;
  /// Holds the current name, if it is not a padded view of the text.
  Arena name_arena_;
};

}  // namespace millrace::jsonl
