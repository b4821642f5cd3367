// Readers that turn one split of a text file into blocks of lines, fixed-length records or the
// complete file.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/formats/text/block_reader.hpp"
#include "millrace/io/input_file.hpp"

namespace millrace {

class Communicator;
class InputSet;

/// The split that a map task is reading.
struct SplitReader {
  const Split& split;
  /// The content of the split's file.
  const ByteSource& source;
  /// Shared by all splits that the rank reads.
  BlockReader& block_reader;
  Communicator& communicator;
  /// The number of lines read so far.
  std::uint64_t line_count = 0;

  /// Prepares read_block(). Throws if the file's format is not text.
  void open_lines() const;

  /// Returns null after the last block. A block is valid until the next call.
  TextBlock* read_block();
};

/// A fixed number of consecutive lines, such as the four of a FASTQ read. It is valid until the
/// callback that received it returns.
class Record {
 public:
  std::size_t size() const { return lines_.size(); }
  /// `line` is zero-based. The result excludes the line terminator.
  std::string_view operator[](std::size_t line) const { return lines_[line]; }
  const Split& split() const { return reader_->split; }

  /// Fails the job with the file, the number of the record's first line, and `reason`.
  [[noreturn]] void reject(std::string_view reason) const {
    reject_line(reader_->source, offset_, reason);
  }

 private:
  friend class RecordReader;

  std::vector<std::string_view> lines_;
  const SplitReader* reader_ = nullptr;
  std::uint64_t offset_ = 0;
};

/// Reads splits as Records. A line does not show its index within a record, so the constructor
/// counts the lines of each file that has several splits.
class RecordReader {
 public:
  /// Collective.
  RecordReader(Communicator& communicator, const InputSet& input, std::size_t lines_per_record);

  /// Calls `visit(const Record&)` for each record whose first line starts in the split.
  template <class Visit>
  void operator()(SplitReader& reader, Visit& visit) {
    record_.reader_ = &reader;
    std::uint64_t skip_count = count_continuation_lines(reader.split);
    reader.open_lines();
    while (const TextBlock* block = reader.read_block()) {
      const std::size_t first_line = std::min<std::uint64_t>(skip_count, block->line_count());
      skip_count -= first_line;
      for (std::size_t i = first_line; i < block->line_count(); ++i) {
        if (!add_line(*block, i)) continue;
        visit(std::as_const(record_));
        record_.lines_.clear();
      }
      copy_partial_record();
    }
    if (complete_partial_record(reader)) visit(std::as_const(record_));
    record_.lines_.clear();
  }

 private:
  /// Returns whether the record is complete.
  bool add_line(const TextBlock& block, std::size_t line) {
    if (record_.lines_.empty()) {
      record_.offset_ = block.line_offset(line);
      copied_line_count_ = 0;
    }
    record_.lines_.push_back(block.line(line));
    return record_.size() == lines_per_record_;
  }

  /// Counts the split's leading lines that belong to a record of an earlier split.
  std::uint64_t count_continuation_lines(const Split& split) const;
  /// Copies the lines of `record_` before their block is overwritten.
  void copy_partial_record();
  /// Reads beyond the end of the split. Returns false if there is no record to complete.
  bool complete_partial_record(const SplitReader& reader);

  std::size_t lines_per_record_;
  /// For each split that does not start a file: its number, and the file's preceding line count.
  std::vector<std::pair<std::uint64_t, std::uint64_t>> preceding_line_counts_;
  Record record_;
  Arena copied_lines_;
  std::size_t copied_line_count_ = 0;
};

/// The complete content of one input file. It is valid until the callback that received it returns.
class WholeFile {
 public:
  /// Replaces the content by that of the split's file.
  void read_file(const SplitReader& reader);

  /// Decompressed, converted to UTF-8 from UTF-16 or UTF-32, and without a byte-order mark. It need
  /// not be text.
  std::string_view bytes() const { return bytes_; }
  std::string_view name() const { return split_->file.name; }
  const Split& split() const { return *split_; }

 private:
  Buffer buffer_;
  std::string_view bytes_;
  const Split* split_ = nullptr;
};

}  // namespace millrace
