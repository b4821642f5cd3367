// Interprets the list of keys of a plan::KeyFilter.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "millrace/runtime/cache/broadcast_file.hpp"
#include "millrace/table/logical_plan.hpp"

namespace millrace::table {

/// A file with one key per line, or one column of a table.
class KeyFile {
 public:
  /// Collective: broadcasts the file.
  KeyFile(Job& job, const plan::KeyFilter& filter);

  const std::string& get_path() const { return file_.path(); }
  Lookup build_lookup() const;
  std::vector<std::string> get_first_keys() const;

  /// For a job in which no row matched: throws if the lines that were used as keys have several
  /// fields, while each of `input_keys` has one.
  void check_single_column(const std::vector<std::string>& input_keys) const;

 private:
  bool is_table() const;
  TableOptions get_options(const std::string& column) const;
  std::size_t count_columns() const;
  [[noreturn]] void reject_multiple_columns() const;

  const BroadcastFile& file_;
  TableSample sample_;
  /// Unset if each line is a key.
  std::optional<std::string> column_;
  TableOptions headerless_options_;
};

}  // namespace millrace::table
