#include "millrace/formats/csv/line_converter.hpp"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <format>

#include "millrace/formats/csv/fields.hpp"
#include "millrace/util/error.hpp"
#include "millrace/util/strings.hpp"

namespace millrace {

bool LineConverter::is_needed(const TableLayout& source, const TableLayout& target) {
  const auto is_same = [](auto& a, auto& b) { return boost::iequals(a, b); };
  return !source.header.empty() && !target.header.empty() &&
         (source.dialect.get_separator_text() != target.dialect.get_separator_text() ||
          source.dialect.has_backslash_escapes != target.dialect.has_backslash_escapes ||
          !std::ranges::equal(source.header, target.header, is_same));
}

LineConverter::LineConverter(const TableLayout& source, const TableLayout& target)
    : source_dialect_(source.dialect),
      target_dialect_(target.dialect),
      separator_(target.dialect.get_separator_text()) {
  for (const std::string& name : target.header)
    if (const auto index = source.find_column(name)) source_indexes_.push_back(*index);
  if (source_indexes_.size() == target.width && source.width == target.width) return;
  throw Error(std::format(
      "the rows of {} do not fit below the header of {}: one has the columns {}, and the other {}",
      source.file, target.file, join_strings(source.header, ", "),
      join_strings(target.header, ", ")));
}

std::optional<std::string_view> LineConverter::convert_line(std::string_view row, Arena& scratch) {
  split_fields(row, source_dialect_, fields_, scratch);
  fields_.resize(source_indexes_.size());
  row_.clear();
  for (const std::size_t index : source_indexes_) {
    const std::string_view field = fields_[index];
    if (!needs_quotes(field, target_dialect_)) {
      row_.append(field);
    } else if (target_dialect_.has_backslash_escapes) {
      append_quoted(row_, boost::replace_all_copy(std::string(field), "\\", "\\\\"));
    } else if (target_dialect_.quoted) {
      append_quoted(row_, field);
    } else {
      return std::nullopt;
    }
    row_.append(separator_);
  }
  return scratch.copy(row_.view().substr(0, row_.size() - separator_.size()));
}

}  // namespace millrace
