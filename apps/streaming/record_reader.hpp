// Reads the records of an input split as Hadoop's text input formats do.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "streaming/input_splits.hpp"
#include "streaming/pipes.hpp"

namespace apps::streaming {

/// One reader can be reopened for successive splits.
class RecordReader {
 public:
  /// Borrows `format`.
  explicit RecordReader(const InputFormat& format) : format_(format) {}

  void open(const InputSplit& split);

  /// Returns false at the end of the split. Invalidates the views of the previous batch.
  bool read_batch();

  /// Returns the batch as LF-terminated lines, or nullopt if that would require conversion.
  std::optional<std::string_view> get_raw_lines() const;
  /// Like get_raw_lines(), but as a byte range of the file. Returns nullopt if the file is
  /// compressed or lacks the batch's final LF.
  std::optional<InputRange> get_file_range() const;
  std::size_t size() const { return uses_block_lines() ? block_->line_count() : records_.size(); }
  /// A key that is an offset is valid until the next call.
  Pair operator[](std::size_t i);

 private:
  struct Record {
    std::uint64_t offset;
    std::string_view text;
  };

  /// Whether the records are exactly the lines of `block_`. If so, `records_` is unused.
  bool uses_block_lines() const { return format_.delimiter.empty() && !format_.record_size_limit; }
  void open_lines(const InputSplit& split);
  bool read_lines();
  void open_delimited(const InputSplit& split);
  bool read_delimited();
  void add_record(Record record, std::uint64_t next_offset);

  const InputFormat& format_;
  std::optional<mr::File> file_;
  mr::ByteSource source_;
  std::vector<Record> records_;
  std::string offset_text_;
  /// The offset of the first record, after any byte-order mark. Hadoop reports it as 0.
  std::uint64_t first_record_offset_ = 0;

  mr::BlockReader lines_{mr::CodecDetection::by_name};
  const mr::TextBlock* block_ = nullptr;

  /// For a custom delimiter: a record belongs to the split if the preceding delimiter starts in
  /// [start_, end_).
  std::optional<mr::Stream> stream_;
  std::uint64_t start_ = 0;
  std::uint64_t end_ = 0;
  bool is_in_split_ = false;
  /// The input from `pending_offset_` on. Its first `consumed_size_` bytes are returned records.
  std::string pending_;
  std::uint64_t pending_offset_ = 0;
  std::size_t consumed_size_ = 0;
};

}  // namespace apps::streaming
