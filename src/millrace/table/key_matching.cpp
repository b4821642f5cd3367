#include "millrace/table/key_matching.hpp"

#include <format>
#include <ranges>

#include "millrace/columnar/cast.hpp"
#include "millrace/columnar/json_cells.hpp"
#include "millrace/util/strings.hpp"

namespace millrace::table {
namespace {

/// Bounds the memory for the matches of a dictionary. The values of a larger one rarely repeat.
constexpr std::size_t max_probed_dictionary_size = 1 << 16;

}  // namespace

std::span<const Column> get_key_columns(SelectedRows& rows, std::size_t first_column,
                                        std::size_t column_count) {
  const std::span keys = allocate_array<Column>(rows.get_arena(), column_count);
  for (std::size_t i = 0; i < column_count; ++i) keys[i] = rows.get_column(first_column + i);
  return keys;
}

std::span<const Match> KeyProbe::find_matches(SelectedRows& rows, std::size_t first_column,
                                              std::size_t column_count) {
  const std::span keys = get_key_columns(rows, first_column, column_count);
  const DictionaryHint* const dictionary = keys.front().get_dictionary();
  if (column_count == 1 && dictionary != nullptr &&
      dictionary->values.size() <= max_probed_dictionary_size) {
    find_by_index(keys.front(), *dictionary);
  } else {
    matches_ = look_up_keys(keys, rows.get_arena());
  }
  return matches_;
}

std::vector<Match> KeyProbe::look_up_keys(std::span<const Column> columns, Arena& arena) const {
  // The lookup trims a key while it hashes it, which saves a pass.
  return lookup_.find_many(encoder_.only_trims() ? cast_to_unquoted_text(columns.front(), arena)
                                                 : encoder_.encode_keys(columns, arena));
}

void KeyProbe::find_by_index(const Column& column, const DictionaryHint& dictionary) {
  if (std::exchange(dictionary_id_, dictionary.id) != dictionary.id) {
    Arena arena;
    dictionary_matches_ = look_up_keys({&dictionary.values, 1}, arena);
  }
  matches_.resize(column.size());
  for (std::size_t row = 0; row < matches_.size(); ++row) {
    matches_[row] = column.is_null(row)
                        ? miss_
                        : dictionary_matches_[static_cast<std::size_t>(dictionary.indexes[row])];
  }
}

void warn_of_no_match(const Job& job, std::string_view table_name,
                      const std::vector<std::string>& input_keys,
                      const std::vector<std::string>& table_keys) {
  const auto quote_key = [](const std::string& key) { return std::format("'{:.60}'", key); };
  const auto format_keys = [&](const std::vector<std::string>& keys) {
    return keys.empty() ? "none" : join_strings(keys | std::views::transform(quote_key), ", ");
  };
  job.warn(std::format("no row matches {}; keys in the input: {}; keys there: {}", table_name,
                       format_keys(input_keys), format_keys(table_keys)));
}

}  // namespace millrace::table
