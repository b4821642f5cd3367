// Formats rows as lines of JSON.
//
// A `text` column becomes numbers only if all of its cells are numbers, which is known at the end
// of the job. Until then, a cell that may become a number is deferred:
//
//   | 01 | column index (varint) | size (varint) | text |
#pragma once

#include <set>
#include <string>
#include <vector>

#include "millrace/formats/jsonl/tokenizer.hpp"
#include "millrace/formats/output_format.hpp"

namespace millrace::jsonl {

/// The indexes of the `text` columns with a cell that is not a number.
using StringColumns = std::set<std::size_t>;

/// Whether the job's rows may have deferred cells. It is the same on all ranks.
bool may_defer_cells(const RowDescription& rows);

/// Appends `rows` to `output`, with each deferred cell as a number or a string.
void resolve_deferred_cells(std::string_view rows, const StringColumns& string_columns,
                            Buffer& output);

class RowFormatter {
 public:
  /// Borrows `context`, whose header must be final at the first append_rows().
  explicit RowFormatter(const OutputContext& context) : context_(context) {}

  /// Appends a line for each selected row. A row whose only cell has no name and is a JSON object,
  /// such as a line of JSON Lines input, is copied.
  void append_rows(const RecordBatch& batch, Buffer& output);

  StringColumns get_string_columns() const;

 private:
  struct OutputColumn {
    /// The name in quotes and a colon, after a comma unless the column is the first.
    std::string prefix;
    bool has_name = false;
    /// Whether the type of `text` cells is inferred.
    bool is_untyped = false;
    bool has_strings = false;
    char decimal_separator = '.';
  };

  void add_columns(std::size_t column_count);
  bool is_complete_row(const Column& column, std::size_t row);
  void append_cell(const Column& column, std::size_t row, std::size_t index, Buffer& output);
  void append_text_cell(std::string_view text, std::size_t index, Buffer& output);

  const OutputContext& context_;
  std::vector<OutputColumn> columns_;
  std::set<std::string> used_names_;
  Tokenizer tokenizer_;
};

}  // namespace millrace::jsonl
