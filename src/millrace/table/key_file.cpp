#include "millrace/table/key_file.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "millrace/api/job.hpp"
#include "millrace/util/strings.hpp"

namespace millrace::table {

KeyFile::KeyFile(Job& job, const plan::KeyFilter& filter)
    : file_(dynamic_cast<const BroadcastFile&>(job.broadcast(filter.keys_path))),
      sample_(file_.get_sample({})),
      column_(filter.keys_column) {
  // A header that is read as data only adds its name to the keys.
  if (!sample_.metadata.is_known && !sample_.has_explicit_schema())
    headerless_options_.has_header = false;
  if (!column_ && is_column_name(filter.column) && sample_.has_column(filter.column, {}) &&
      (is_table() || count_columns() > 1))
    column_ = filter.column;
  if (column_ || !is_table()) return;
  if (count_columns() > 1) reject_multiple_columns();
  column_ = "@1";
  headerless_options_.width = 1;
}

Lookup KeyFile::build_lookup() const {
  return column_ ? file_.build_table(*column_, {}, get_options(*column_)) : file_.as_set();
}

std::vector<std::string> KeyFile::get_first_keys() const {
  if (column_) {
    return sample_.get_first_values(sample_.infer_layout({&*column_, 1}, get_options(*column_)),
                                    *column_);
  }
  return sample_.rows | std::views::take(3) | std::views::transform(&TableSample::Row::text) |
         std::ranges::to<std::vector>();
}

void KeyFile::check_single_column(const std::vector<std::string>& input_keys) const {
  if (column_ || count_columns() <= 1) return;
  const Dialect dialect = sample_.infer_layout({}, headerless_options_).dialect;
  const auto has_separator = [&](std::string_view text) {
    return dialect.separator == Dialect::whitespace
               ? trim_whitespace(text).find_first_of(" \t") != std::string_view::npos
               : text.contains(dialect.separator);
  };
  if (std::ranges::none_of(input_keys, has_separator)) reject_multiple_columns();
}

bool KeyFile::is_table() const {
  return sample_.has_explicit_schema() || sample_.metadata.is_known ||
         has_table_extension(sample_.file);
}

TableOptions KeyFile::get_options(const std::string& column) const {
  return is_column_name(column) ? TableOptions() : headerless_options_;
}

std::size_t KeyFile::count_columns() const {
  try {
    return sample_.infer_layout({}, headerless_options_).width;
  } catch (const Error&) {
    // The lines split at more than one separator, or unevenly.
    if (is_table()) throw;
    return 1;
  }
}

void KeyFile::reject_multiple_columns() const {
  throw Error(std::format("{} has {} columns; select the key column with --keys-column", get_path(),
                          count_columns()));
}

}  // namespace millrace::table
