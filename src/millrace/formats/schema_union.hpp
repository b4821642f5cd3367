// Merges the schemas of the files or splits of one table.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/formats/input_format.hpp"

namespace millrace {

/// The union by name. Columns are in order of first appearance.
class SchemaUnion {
 public:
  explicit SchemaUnion(const InputFormat& format) : format_(format) {}

  /// Throws an Error that names both files if a type conflicts with that in an earlier file.
  void add_schema(const Schema& schema, std::string_view path);

  const Schema& get_schema() const { return schema_; }

 private:
  struct Origin {
    std::size_t index;
    /// The file that last changed the column's type.
    std::string path;
  };

  const InputFormat& format_;
  Schema schema_;
  /// By name and by the number of preceding columns of that name in a file.
  std::map<std::pair<std::string, std::size_t>, Origin> origins_;
};

}  // namespace millrace
