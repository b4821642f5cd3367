// Reads a `json` column, whose values vary in type, as untyped text.
#pragma once

#include "millrace/columnar/record_batch.hpp"
#include "millrace/util/memory.hpp"

namespace millrace {

/// Returns a `text` Column in `arena` with the content of each JSON string of `column`, and the
/// JSON text of any other value.
Column decode_json_strings(const Column& column, Arena& arena);

/// As cast_to_text(), except that a JSON string gives its content. It is the text for keys and for
/// a job's own code, where a string must not depend on the types of the other rows.
std::span<const std::string_view> cast_to_unquoted_text(const Column& column, Arena& arena);

}  // namespace millrace
