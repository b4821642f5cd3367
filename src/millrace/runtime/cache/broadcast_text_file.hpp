// A cached file, directory or archive member that is broadcast as its bytes.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "millrace/formats/input_format.hpp"
#include "millrace/runtime/cache/broadcast_file.hpp"

namespace millrace {

class BroadcastTextFile final : public BroadcastFile {
 public:
  /// One of the files whose concatenation is the data. Each is parsed with its own layout.
  struct Member {
    std::string path;
    /// The value of the column `@file`.
    std::string name;
    std::uint64_t offset = 0;
    OutputMetadata metadata{};
    /// Whether it follows another part file of the same output directory.
    bool is_later_part = false;
  };

  /// Collective: reads a file, or the files of a directory. Throws before reading if the data, or
  /// with `is_table` its hash table, is estimated to exceed `budget`.
  static std::unique_ptr<BroadcastTextFile> load_path(Communicator& communicator,
                                                      MemoryBudget& budget, const std::string& path,
                                                      bool is_table);

  /// `data` is a range of `buffer`. Without `members` it is one file. If `column_names` is not
  /// empty, the file is quoted TSV without a header.
  BroadcastTextFile(Communicator& communicator, MemoryBudget& budget, const std::string& path,
                    std::shared_ptr<NodeSharedBuffer> buffer, std::string_view data,
                    std::vector<Member> members = {}, const ColumnNames& column_names = {});

  std::string_view bytes() const override { return get_data(); }
  TableSample get_sample(const TableOptions& options) const override {
    return get_cached_sample(options);
  }
  bool has_mixed_decimal_separators(const ColumnNames& columns,
                                    const TableOptions& options) const override;

 private:
  std::uint64_t estimate_row_count() const override;
  void scan_table(const ColumnNames& columns, const TableOptions& options,
                  bool records_skipped_rows, const BatchVisitor& visit) const override;

  std::string_view get_text() const override;

  /// Calls `visit(begin, end, layout)` for each range of members of delimited text that has one
  /// layout.
  void for_each_table(const ScanOptions& options, const auto& visit) const;
  InputFile describe_member(std::size_t index) const;
  /// Returns the result of get_sample(), which is cached.
  const TableSample& get_cached_sample(const TableOptions& options) const;
  TableSample sample_delimited_text() const;
  TableSample discover_schema(const InputFormat& format, std::size_t first_member,
                              const TableOptions& options) const;
  /// These two treat the members in [begin, end) as one file.
  ByteSource open_members(std::size_t begin, std::size_t end) const;
  TableSample sample_members(std::size_t begin, std::size_t end) const;
  /// Returns the end of the part files from `begin` on that share a header with member `begin`.
  std::size_t find_parts_end(std::size_t begin) const;
  bool has_reordered_header(std::size_t member, const TableLayout& layout) const;

  std::vector<Member> members_;
  Schema schema_;
  /// By the options that affect a sample.
  mutable std::map<std::string, TableSample> samples_;
};

}  // namespace millrace
