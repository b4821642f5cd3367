#include "millrace/formats/schema_union.hpp"

#include <format>

#include "millrace/util/error.hpp"

namespace millrace {

void SchemaUnion::add_schema(const Schema& schema, std::string_view path) {
  std::map<std::string_view, std::size_t> name_counts;
  for (const Field& field : schema.fields) {
    const auto [entry, is_new] = origins_.try_emplace({field.name, name_counts[field.name]++},
                                                      schema_.fields.size(), std::string(path));
    if (is_new) {
      schema_.fields.push_back(field);
      continue;
    }
    Origin& origin = entry->second;
    Field& current = schema_.fields[origin.index];
    std::optional<Field> merged = format_.merge_fields(current, field);
    if (!merged) {
      throw Error(std::format("column '{}' has the type {} in {}, but {} in {}", field.name,
                              describe_type(current), origin.path, describe_type(field), path));
    }
    if (current.has_only_nulls || describe_type(*merged) != describe_type(current))
      origin.path = path;
    current = *std::move(merged);
  }
}

}  // namespace millrace
