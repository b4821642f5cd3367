// Scalar splitting, quoting and unquoting of the fields of one line.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "millrace/formats/table_options.hpp"
#include "millrace/util/memory.hpp"

namespace millrace {

/// Returns the name that parse_separator() accepts, or the byte in single quotes.
std::string get_separator_name(char separator);
/// As get_separator_name(), and also for a multi-byte separator.
std::string describe_separator(const Dialect& dialect);

/// Returns the index of the first quote at or after `begin` that is neither doubled nor escaped, or
/// npos.
std::size_t find_closing_quote(std::string_view text, std::size_t begin,
                               bool has_backslash_escapes = false);

/// Replaces each doubled quote in `content`, the text between a field's quotes, by a single one.
/// The result is `content` or is in `scratch`.
std::string_view undouble_quotes(std::string_view content, Arena& scratch);

/// Whether the raw `field` has the form `"a ""b"""`, which only quoting would produce.
bool has_doubled_quotes_within_quotes(std::string_view field);

/// Whether `field` would not be read back unchanged or, in a quoted dialect, contains a quote.
bool needs_quotes(std::string_view field, Dialect dialect);
void append_quoted(Buffer& output, std::string_view field);

/// Appends `field`, quoted if necessary, and a tab.
void append_tsv_field(Buffer& line, std::string_view field);

/// Replaces `fields` by the unquoted fields of `line`, which point into `line` or `scratch`.
/// Returns false if a quote is unclosed or followed by text, or if `max_columns` is exceeded.
bool split_fields(std::string_view line, Dialect dialect, std::vector<std::string_view>& fields,
                  Arena& scratch);

}  // namespace millrace
