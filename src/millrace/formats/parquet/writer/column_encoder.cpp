#include "millrace/formats/parquet/writer/column_encoder.hpp"

#include <algorithm>
#include <format>

#include "millrace/columnar/cast.hpp"
#include "millrace/formats/parquet/writer/physical_values.hpp"

namespace millrace::parquet_writer {
namespace {

std::size_t count_leaves(const ColumnLayout& layout) {
  std::size_t count = 0;
  for (const ColumnLayout& child : layout.children) count += count_leaves(child);
  return std::max(count, 1UZ);
}

}  // namespace

ColumnEncoder::ColumnEncoder(const OutputColumn& column, std::size_t buffer_bytes,
                             EncoderContext& context)
    : field_(column.field),
      layout_(context.get_layout(column)),
      context_(context),
      root_(build_node(field_, layout_, {}, buffer_bytes / count_leaves(layout_))) {}

void ColumnEncoder::append_cells(const Column& cells) {
  if (root_.children.empty()) return append_flat_cells(cells);
  for (std::size_t row = 0; row < cells.size(); ++row) {
    if (cells.is_null(row)) {
      append_null(root_, 0);
      continue;
    }
    if (cells.type() != DataType::nested) reject_value();
    NestedCursor cursor(cells.get_values<std::string_view>()[row]);
    shred_value(root_, cursor, 0);
  }
  for (Leaf& leaf : leaves_) {
    append_physical_values({leaf.field->type, leaf.cells.data(), std::exchange(leaf.cell_count, 0)},
                           field_.name, leaf.encoder, context_.arena);
    leaf.cells.clear_and_shrink();
    leaf.encoder.end_rows();
  }
}

std::vector<StagedChunk> ColumnEncoder::finish_chunks(StagingFile& file) {
  std::vector<StagedChunk> chunks;
  chunks.reserve(leaves_.size());
  for (Leaf& leaf : leaves_) chunks.push_back(leaf.encoder.finish_chunk(file));
  return chunks;
}

ColumnEncoder::Node ColumnEncoder::build_node(const Field& field, const ColumnLayout& layout,
                                              Levels parent_levels, std::size_t leaf_bytes) {
  Node node{
      .field = &field,
      .is_optional = layout.is_optional,
      .levels = {parent_levels.definition + (layout.is_optional ? 1 : 0), parent_levels.repetition},
      .leaf_begin = leaves_.size()};
  if (field.details->children.size() != layout.children.size()) reject_value();
  if (layout.children.empty()) {
    // Strings from Parquet are copied as they are.
    const bool validates_utf8 =
        layout.annotation == Annotation::utf8 && field.details->source_type.empty();
    leaves_.push_back({&field, {layout, node.levels, validates_utf8, leaf_bytes, context_}});
  }
  const std::uint32_t increment = field.nested_kind == NestedKind::structure ? 0 : 1;
  const Levels levels{node.levels.definition + increment, node.levels.repetition + increment};
  for (std::size_t index = 0; index < layout.children.size(); ++index) {
    node.children.push_back(
        build_node(field.details->children[index], layout.children[index], levels, leaf_bytes));
  }
  node.leaf_end = leaves_.size();
  return node;
}

void ColumnEncoder::append_flat_cells(const Column& cells) {
  Column values = cells;
  if (cells.get_validity() != nullptr) {
    const std::span rows = allocate_array<std::uint16_t>(context_.arena, cells.size());
    std::size_t valid_count = 0;
    for (std::size_t row = 0; row < cells.size(); ++row) {
      rows[valid_count] = static_cast<std::uint16_t>(row);
      valid_count += cells.is_null(row) ? 0U : 1U;
    }
    if (valid_count != cells.size())
      values = gather_cells(cells, rows.first(valid_count), context_.arena);
  }
  ChunkEncoder& encoder = leaves_.front().encoder;
  encoder.append_levels(cells, values.size());
  append_physical_values(values, field_.name, encoder, context_.arena);
  encoder.end_rows();
}

void ColumnEncoder::shred_value(Node& node, NestedCursor& cursor, std::uint32_t repetition_level) {
  const std::optional<NestedKind> kind = cursor.peek_kind();
  if (!kind || node.children.empty()) {
    ScalarBuffer buffer;
    const Column cell = cursor.read_cell(buffer);
    if (cell.is_null(0)) return append_null(node, repetition_level);
    if (!node.children.empty()) reject_value();
    return append_leaf_cell(node, cell, repetition_level);
  }
  if (kind != node.field->nested_kind) reject_value();
  if (kind == NestedKind::structure)
    return shred_fields(node, cursor.read_children(), repetition_level);
  shred_elements(node, cursor.read_children(), repetition_level);
}

void ColumnEncoder::shred_fields(Node& node, NestedCursor fields, std::uint32_t repetition_level) {
  const std::uint64_t visit = ++node.visit_count;
  // The fields are usually in the declared order, so each search starts after the last match.
  for (auto child = node.children.begin(); !fields.is_at_end(); ++child) {
    const std::string_view name = fields.read_name();
    const auto is_match = [&](const Node& candidate) {
      return candidate.field->name == name && candidate.last_visit != visit;
    };
    child = std::find_if(child, node.children.end(), is_match);
    if (child == node.children.end()) child = std::ranges::find_if(node.children, is_match);
    if (child == node.children.end()) reject_value();
    child->last_visit = visit;
    shred_value(*child, fields, repetition_level);
  }
  for (const Node& child : node.children)
    if (child.last_visit != visit) append_null(child, repetition_level);
}

void ColumnEncoder::shred_elements(Node& node, NestedCursor elements,
                                   std::uint32_t repetition_level) {
  if (elements.is_at_end()) append_to_leaves(node, {node.levels.definition, repetition_level});
  for (; !elements.is_at_end(); repetition_level = node.levels.repetition + 1)
    for (Node& child : node.children) shred_value(child, elements, repetition_level);
}

void ColumnEncoder::append_leaf_cell(const Node& node, Column cell,
                                     std::uint32_t repetition_level) {
  if (cell.type() != node.field->type) [[unlikely]] {
    cell = cast_column(cell, *node.field, context_.arena);
    if (cell.is_null(0)) return append_null(node, repetition_level);
  }
  Leaf& leaf = leaves_[node.leaf_begin];
  leaf.encoder.append_levels({node.levels.definition, repetition_level});
  visit_type(cell.type(), [&]<class T> {
    char* const destination = leaf.cells.prepare_append(sizeof(T));
    store(destination, cell.get_values<T>().front());
    leaf.cells.commit_append(destination + sizeof(T));
  });
  ++leaf.cell_count;
}

void ColumnEncoder::append_null(const Node& node, std::uint32_t repetition_level) {
  if (!node.is_optional) reject_value();
  append_to_leaves(node, {node.levels.definition - 1, repetition_level});
}

void ColumnEncoder::append_to_leaves(const Node& node, Levels levels) {
  for (std::size_t index = node.leaf_begin; index < node.leaf_end; ++index)
    leaves_[index].encoder.append_levels(levels);
}

void ColumnEncoder::reject_value() const {
  throw Error(std::format("cannot write {}: a value of the column {} does not have its type, {}",
                          context_.path, field_.name, describe_type(field_)));
}

}  // namespace millrace::parquet_writer
