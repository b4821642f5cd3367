// A sorted run is the only representation of data between map and reduce. It is a byte range of a
// SpillBuffer that contains records in key order:
//
//   | key size (varint) | values size (varint) | key | one or more encoded values |
//
// Consecutive records may have the same key.
#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "millrace/util/memory.hpp"
#include "millrace/util/serialization.hpp"

namespace millrace {

class SpillBuffer;
struct ShuffleContext;

/// Identifies a contiguous part of a flow: a split or a key range, by `number`. If a resumed job
/// continues a segment, its items follow those of the earlier attempt.
struct SegmentId {
  std::uint64_t number = 0;
  /// 0 for the start of a segment.
  std::uint64_t attempt = 0;
};

/// The position of a run's values in the input. Records with equal keys are merged in this order.
struct RunOrder {
  /// The first of the consecutive splits that the run was made from.
  std::uint64_t first_split = 0;
  /// That split's SegmentId::attempt.
  std::uint64_t attempt = 0;
  std::uint64_t sequence = 0;

  auto operator<=>(const RunOrder&) const = default;
};

struct Run {
  RunOrder order;
  std::shared_ptr<SpillBuffer> spill_buffer;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  /// The offsets of evenly spaced records, for sampling and binary search. Empty after
  /// partitioning.
  std::vector<std::uint64_t> sparse_index;

  std::uint64_t size() const { return end - begin; }
};

std::uint64_t get_total_size(std::span<const Run> runs);

struct Splitter;

/// Collective, before a shuffle: may move the splitters that were chosen for this rank's runs, and
/// returns further runs to send to each rank.
using AdjustRanges = std::function<std::vector<std::vector<Run>>(std::span<const Run> runs,
                                                                 std::span<Splitter> splitters)>;

/// Builds Run::sparse_index for `runs`, in which it must be empty.
void build_sparse_indexes(ShuffleContext& shuffle_context, std::span<Run> runs);

/// Reads the records of a run, without copying those that are in memory.
class RunReader {
 public:
  enum Mode { keep, release };

  /// Reads up to about `read_bytes` at a time from the spill file.
  explicit RunReader(Mode mode = keep, std::size_t read_bytes = 0)
      : mode_(mode), read_bytes_(read_bytes) {}

  /// In mode `release`, the storage before the current record is released.
  void set_mode(Mode mode) { mode_ = mode; }

  /// Positions the reader so that next() reads the record at `offset` in `run.spill_buffer`, which
  /// is borrowed.
  void seek(const Run& run, std::uint64_t offset) {
    spill_buffer_ = run.spill_buffer.get();
    released_offset_ = offset_ = offset;
    end_offset_ = run.end;
    next_ = end_ = empty_buffer.data();
    is_partial_ = false;
  }

  /// Moves to the next record if it is buffered.
  bool next_buffered() {
    const char* cursor = next_;
    const std::size_t key_size = get_varint(cursor);
    const std::size_t values_size = get_varint(cursor);
    if (cursor > end_ || key_size + values_size > static_cast<std::size_t>(end_ - cursor))
        [[unlikely]]
      return false;
    key_ = cursor;
    values_ = cursor + key_size;
    next_ = values_ + values_size;
    return true;
  }

  /// Moves to the next record, if there is one.
  bool next() { return next_within(SIZE_MAX); }

  /// Like next(), but a record that exceeds the read size is not necessarily loaded: see
  /// is_partial().
  bool next_bounded();

  /// Whether only a prefix of the record is buffered. If so, key() has at least the first 32 bytes
  /// of the key (or all of a shorter key), and values() is empty.
  bool is_partial() const { return is_partial_; }
  /// Returns the size of the complete key, even if the record is partial.
  std::size_t get_key_size() const { return is_partial_ ? partial_.key_size : key().size(); }
  /// A slice of the complete key that starts at `key_offset`; empty only at the end of the key.
  /// It may be read into `scratch`.
  std::string_view read_key_slice(std::size_t key_offset, Buffer& scratch) const;
  /// For a partial record: appends the bytes that key() lacks.
  void read_key_suffix(Buffer& destination) const;
  /// For a partial record: appends its values.
  void read_values(Buffer& destination) const;

  /// Padded, and valid until the next move.
  std::string_view key() const { return {key_, values_}; }
  std::string_view values() const { return {values_, next_}; }

  /// Returns the offset of the current record in the SpillBuffer or, after the last, the end of the
  /// run.
  std::uint64_t offset() const;

  /// Returns the offset of the next record in the SpillBuffer.
  std::uint64_t next_offset() const { return offset_ - static_cast<std::uint64_t>(end_ - next_); }

 private:
  static constexpr std::array<char, padding> empty_buffer{};

  /// The location of a partial record in the SpillBuffer. It ends at `offset_`.
  struct PartialRecord {
    std::uint64_t record_offset = 0;
    std::uint64_t key_offset = 0;
    std::size_t key_size = 0;
  };

  bool next_within(std::size_t max_record_bytes);
  /// Makes the next record current and partial, if it exceeds `max_record_bytes` and enough of its
  /// key is buffered.
  bool try_next_partial(std::size_t max_record_bytes);
  void append_from_spill_buffer(std::uint64_t offset, std::size_t size, Buffer& destination) const;
  /// Moves the unread bytes to the start of `buffer_`, and appends the next bytes of the run.
  void refill_buffer();

  const char* key_ = nullptr;
  const char* values_ = nullptr;
  const char* next_ = empty_buffer.data();
  const char* end_ = empty_buffer.data();
  bool is_partial_ = false;
  SpillBuffer* spill_buffer_ = nullptr;
  std::uint64_t offset_ = 0;
  std::uint64_t end_offset_ = 0;
  std::uint64_t released_offset_ = 0;
  Mode mode_;
  std::size_t read_bytes_;
  Buffer buffer_;
  PartialRecord partial_;
};

/// Writes a sequence of runs. Within a run, records must be added in key order.
class RunWriter {
 public:
  explicit RunWriter(ShuffleContext& shuffle_context);

  /// Adds a record whose values `append_values(Buffer&)` supplies.
  template <class AppendValues>
  void add(std::string_view key, AppendValues append_values) {
    if (key.size() > large_record_bytes) [[unlikely]]
      key = defer_key(key);
    char* const values_size =
        put_varint(write_buffer_.prepare_append(max_varint_size + 1 + key.size()), key.size());
    const auto size_offset = static_cast<std::size_t>(values_size - write_buffer_.data());
    write_buffer_.commit_append(copy_to_padded(values_size + 1, key));
    const std::size_t values_offset = write_buffer_.size();
    append_values(write_buffer_);
    const std::size_t size = write_buffer_.size() - values_offset;
    write_buffer_.data()[size_offset] = static_cast<char>(size);
    if (size > max_one_byte_varint) [[unlikely]]
      widen_size_field(size_offset, size);
    if (write_buffer_.size() >= maintenance_threshold_) [[unlikely]]
      run_maintenance();
  }

  /// Adds a record without copying it to the write buffer.
  void add_unbuffered(std::string_view key, std::string_view values);

  /// Returns the size of the current run in bytes.
  std::uint64_t size() const;

  /// Returns the current run and starts a new one.
  Run finish(RunOrder order);

  /// If the sparse indexes of `runs` have too many entries in total, halves them and doubles the
  /// stride for later runs.
  void limit_sparse_indexes(std::span<Run> runs);

 private:
  /// Keeps a large `key` out of the buffer: add() buffers the record under the returned empty key,
  /// and run_maintenance() then writes it to the SpillBuffer under `key`.
  std::string_view defer_key(std::string_view key);
  void write_record(std::string_view key, std::string_view values);
  void flush_buffer();
  /// Replaces the byte at `offset` with a varint.
  void widen_size_field(std::size_t offset, std::size_t size);
  /// Writes a deferred record, adds a sparse index entry and flushes the buffer, each if it is due.
  void run_maintenance();
  void start_run();
  std::uint_fast32_t generate_random();
  void halve_sparse_index(std::vector<std::uint64_t>& sparse_index);

  ShuffleContext& shuffle_context_;
  Buffer write_buffer_;
  std::size_t maintenance_threshold_ = 0;
  std::string_view deferred_key_;
  Run run_;
  std::uint64_t index_stride_;
  std::uint64_t next_index_offset_ = 0;
  /// The state of a std::minstd_rand, which keeps <random> out of this header.
  std::uint_fast32_t random_state_;
};

}  // namespace millrace
