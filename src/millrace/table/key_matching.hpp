// The key semantics and the diagnostics that joins and key filters share.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "millrace/api/job.hpp"
#include "millrace/runtime/cache/cache_file.hpp"
#include "millrace/table/join_key.hpp"

namespace millrace::table {

/// Returns the selected cells of `column_count` consecutive columns, in the arena of `rows`.
std::span<const Column> get_key_columns(SelectedRows& rows, std::size_t first_column,
                                        std::size_t column_count);

/// Probes a broadcast hash table. An empty key matches nothing, like NULL in SQL.
class KeyProbe {
 public:
  /// The keys of `lookup` must be results of `encoder`. If that only trims, so must `lookup`.
  KeyProbe(Lookup lookup, JoinKeyEncoder encoder)
      : lookup_(lookup), encoder_(std::move(encoder)), miss_(lookup.find("")) {}

  /// Returns the first match of each selected row, whose key is in the `column_count` columns from
  /// `first_column` on. The result is valid until the next call.
  std::span<const Match> find_matches(SelectedRows& rows, std::size_t first_column,
                                      std::size_t column_count = 1);

 private:
  std::vector<Match> look_up_keys(std::span<const Column> columns, Arena& arena) const;
  /// Looks up each value of a dictionary once, and then each row by its index.
  void find_by_index(const Column& column, const DictionaryHint& dictionary);

  Lookup lookup_;
  JoinKeyEncoder encoder_;
  Match miss_;
  std::vector<Match> matches_;
  std::uint64_t dictionary_id_ = 0;
  std::vector<Match> dictionary_matches_;
};

/// The counters `matched` and `missed` of one group. They count rows of the scanned table.
struct MatchCounters {
  MatchCounters(Job& job, const std::string& group)
      : matched(job.counter(group, "matched")), missed(job.counter(group, "missed")) {}

  void add_rows(std::size_t row_count, std::size_t matched_count) const {
    matched += matched_count;
    missed += row_count - matched_count;
  }

  /// Collective: whether there were rows, and none of them matched.
  bool has_only_misses(const Job& job) const {
    return job.total(matched) == 0 && job.total(missed) != 0;
  }

  Counter& matched;
  Counter& missed;
};

/// Lists keys from both sides, because the usual cause is a wrong column or delimiter.
void warn_of_no_match(const Job& job, std::string_view table_name,
                      const std::vector<std::string>& input_keys,
                      const std::vector<std::string>& table_keys);

}  // namespace millrace::table
