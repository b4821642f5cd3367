// The part of a CacheFile's implementation that is independent of the file's format.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "millrace/columnar/record_batch.hpp"
#include "millrace/formats/table_sample.hpp"
#include "millrace/mpi/node_shared_buffer.hpp"
#include "millrace/runtime/cache/broadcast_hash_table.hpp"
#include "millrace/runtime/cache/cache_file.hpp"
#include "millrace/runtime/input/reject_log.hpp"
#include "millrace/storage/memory_budget.hpp"

namespace millrace {

/// Collective: broadcasts the bytes that `write` produces on rank 0, and charges them to `budget`.
/// `path` is for messages.
std::shared_ptr<NodeSharedBuffer> broadcast_within_budget(
    Communicator& communicator, MemoryBudget& budget, const std::string& path,
    const std::function<void(const File&)>& write);

/// Builds the hash tables of a file, once per node, in segments of its shared memory.
class BroadcastFile : public CacheFile {
 public:
  const std::string& path() const final { return path_; }
  Lookup as_set() const final;
  Lookup as_word_set(WordRules rules = {}) const final;
  Lookup as_table(const std::string& key, const ColumnNames& fields,
                  const TableOptions& options = {}) const final;

  /// As as_table(), except that an undecidable header is an error.
  Lookup build_table(const std::string& key, const ColumnNames& fields,
                     const TableOptions& options) const;

  /// On rank 0 only: calls `visit` with batches of `columns` that cover all rows.
  void read_rows(const ColumnNames& columns, const TableOptions& options,
                 const std::function<void(const RecordBatch&)>& visit) const;

  /// Returns the schema or the first rows. The schema is complete.
  virtual TableSample get_sample(const TableOptions& options) const = 0;

  /// Whether it is a directory whose files, read as tables, differ in their decimal separator.
  virtual bool has_mixed_decimal_separators(const ColumnNames& /*columns*/,
                                            const TableOptions& /*options*/) const {
    return false;
  }

  /// On all ranks: applies the job's error policy to the tables of this file. Borrows `log`.
  void set_reject_log(RejectLog& log);

  /// Returns the number of bytes that the file and its segments have added to the budget.
  std::uint64_t get_charged_size() const { return data_.size() + segment_bytes_; }

 protected:
  using BatchVisitor = std::function<void(const RecordBatch&)>;

  /// `data` is a range of `buffer`.
  BroadcastFile(Communicator& communicator, MemoryBudget& budget, std::string path,
                std::shared_ptr<NodeSharedBuffer> buffer, std::string_view data);

  std::string_view get_data() const { return data_; }

  /// Returns `options` with the job's error policy. A file without a RejectLog skips no rows.
  TableOptions apply_error_policy(TableOptions options) const;
  /// Returns a recorder for the text `source`, the member `index` of this file.
  RejectLog::Recorder make_recorder(const ByteSource& source, std::size_t index) const;

  /// Returns the rows as quoted TSV, which the first call generates.
  std::string_view get_generated_text() const;

  /// Returns the segment `id`, which the first rank on the node to request it builds. Each call
  /// charges it to the budget. `build` must not request another segment.
  std::string_view acquire_segment(
      const std::string& id, const std::function<void(SharedMemory::SegmentBuilder&)>& build) const;

  /// Throws if `segment` exceeds the budget, and responds to other ranks.
  void poll_segment(const SharedMemory::SegmentBuilder& segment) const;

 private:
  virtual std::uint64_t estimate_row_count() const = 0;

  /// Returns the text whose lines or words form a set.
  virtual std::string_view get_text() const { return bytes(); }

  /// Calls `visit` with batches of `columns` that cover all rows. With `records_skipped_rows`, it
  /// passes the rows that it skips to make_recorder().
  virtual void scan_table(const ColumnNames& columns, const TableOptions& options,
                          bool records_skipped_rows, const BatchVisitor& visit) const = 0;

  /// `add_rows(builder, poll)` fills a new table, and calls `poll()` periodically.
  Lookup get_or_build_table(const std::string& id, std::size_t field_count, bool trims_keys,
                            const auto& add_rows) const;
  /// `add_line(source, block, line index, builder)` adds the keys of one line.
  Lookup get_or_build_set(const std::string& id, bool trims_keys, const auto& add_line) const;
  Lookup get_or_build_rows(const std::string& key, const ColumnNames& fields, TableOptions options,
                           bool requires_decided_header) const;

  Communicator& communicator_;
  MemoryBudget& budget_;
  std::string path_;
  std::shared_ptr<NodeSharedBuffer> buffer_;
  std::string_view data_;
  RejectLog* reject_log_ = nullptr;
  std::uint64_t scan_number_ = 0;
  mutable bool has_recorded_skipped_rows_ = false;
  mutable std::optional<std::string_view> generated_text_;
  mutable std::uint64_t segment_bytes_ = 0;
  mutable std::map<std::string, BroadcastHashTable> tables_;
};

}  // namespace millrace
