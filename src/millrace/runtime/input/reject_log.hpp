// Counts the malformed rows that scans skip, and lists them in the file of `--rejects`.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/checkpoint/segment_store.hpp"
#include "millrace/formats/text/block_reader.hpp"

namespace millrace {

class Context;
class Output;

/// One per job and rank. The entries are checkpointed with the splits that they belong to, and are
/// written when the job commits, ordered by scan, split and line.
class RejectLog {
 public:
  /// The counter of skipped rows.
  static constexpr std::pair counter_name{"input", "skipped rows"};

  /// A byte range of a file that is being read.
  struct Range {
    /// The result of begin_scan(), and the number of the split in that scan.
    std::uint64_t scan_number = 0;
    std::uint64_t split_number = 0;
    const ByteSource* source = nullptr;
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    /// The number of lines that start before `begin`.
    std::uint64_t preceding_line_count = 0;
  };

  /// Receives the skipped lines of one Range.
  class Recorder {
   public:
    /// Borrows `log` and the source of `range`.
    Recorder(RejectLog& log, const Range& range) : log_(log), range_(range) {}

    void add_line(std::uint64_t offset, std::string_view reason);
    /// Must follow the last add_line().
    void flush_lines();

   private:
    std::uint64_t find_line_number(std::uint64_t offset);

    RejectLog& log_;
    Range range_;
    /// Offsets and reasons. A batch's rows can be rejected after the lines that follow them.
    std::vector<std::pair<std::uint64_t, std::string>> pending_lines_;
    bool has_begun_segment_ = false;
    std::optional<BlockReader> block_reader_;
    const TextBlock* block_ = nullptr;
    /// The line of `block_` at which the search continues, and its one-based number in the file.
    std::size_t line_index_ = 0;
    std::uint64_t line_number_ = 0;
  };

  /// Borrows `context`, and does not use it before another member is called.
  explicit RejectLog(Context& context) : context_(context) {}

  /// Returns `options` with the job's `--on-error` and `--rejects`, which apply to all its tables.
  TableOptions apply_job_policy(TableOptions options) const;

  /// Collective, outside of an action: prepares the rejects file, if `options` skip rows into one.
  void open_output(const TableOptions& options);
  bool has_output() const { return output_ != nullptr; }

  /// On all ranks: returns the number of a new scan.
  std::uint64_t begin_scan() { return scan_count_++; }

  /// Collective, after the job's last action: writes the output, and warns of skipped rows.
  void finish_log();

 private:
  void write_entries();

  Context& context_;
  std::uint64_t scan_count_ = 0;
  Output* output_ = nullptr;
  /// Each entry is a file name, a line number and a reason.
  std::optional<SegmentStore> store_;
};

}  // namespace millrace
