#include "millrace/formats/csv/quotes.hpp"

#include <algorithm>

#include "millrace/formats/csv/fields.hpp"
#include "millrace/formats/text/scan.hpp"
#include "millrace/util/strings.hpp"

namespace millrace {
namespace {

bool is_at_field_start(std::string_view preceding_text, const Dialect& dialect) {
  if (dialect.separator == Dialect::whitespace) {
    if (trim_trailing_whitespace(preceding_text).size() < preceding_text.size()) return true;
  } else {
    const std::string_view suffix = dialect.separator_suffix.data();
    for (;; preceding_text.remove_suffix(1)) {
      if (preceding_text.ends_with(suffix) &&
          preceding_text.substr(0, preceding_text.size() - suffix.size())
              .ends_with(dialect.separator))
        return true;
      if (!preceding_text.ends_with(' ')) break;
    }
  }
  // Concatenated files have a byte-order mark at the start of a line.
  if (preceding_text.ends_with("\xEF\xBB\xBF")) preceding_text.remove_suffix(3);
  return preceding_text.empty() || is_line_end(preceding_text.back());
}

/// Calls `visit(open, close)` with the offsets of each field's quotes. `close` is `text.size()` for
/// an unclosed field.
template <class Visit>
void for_each_quoted_field(std::string_view text, const Dialect& dialect, bool is_inside,
                           Visit visit) {
  const auto close_field = [&](std::size_t open, std::size_t content) {
    const std::size_t close =
        std::min(find_closing_quote(text, content, dialect.has_backslash_escapes), text.size());
    visit(open, close);
    return close;
  };
  std::size_t quote = text.find('"', is_inside ? close_field(0, 0) + 1 : 0);
  for (; quote < text.size(); quote = text.find('"', quote + 1))
    if (is_at_field_start(text.substr(0, quote), dialect)) quote = close_field(quote, quote + 1);
}

}  // namespace

std::optional<std::size_t> find_open_quote(std::string_view text, const Dialect& dialect,
                                           bool is_inside) {
  std::optional<std::size_t> found;
  for_each_quoted_field(text, dialect, is_inside, [&](std::size_t open, std::size_t close) {
    if (close == text.size()) found = open;
  });
  return found;
}

Quotes find_quoted_bytes(std::string_view text, const Dialect& dialect, Bitmap quoted_bytes) {
  const bool can_vectorize =
      !dialect.has_multibyte_separator() && !(dialect.has_backslash_escapes && text.contains('\\'));
  if (can_vectorize) {
    const QuotePairs pairs = find_quote_pairs(
        text, dialect.separator == Dialect::whitespace ? ' ' : dialect.separator, quoted_bytes);
    if (pairs.are_regular) return pairs.has_doubled ? Quotes::doubled : Quotes::enclosing;
  }
  std::ranges::fill(quoted_bytes, 0);
  for_each_quoted_field(text, dialect, false, [&](std::size_t open, std::size_t close) {
    for (std::size_t i = open; i < close; ++i) quoted_bytes[i / 64] |= std::uint64_t{1} << i % 64;
  });
  return Quotes::irregular;
}

}  // namespace millrace
