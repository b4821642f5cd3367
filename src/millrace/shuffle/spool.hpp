// A typed list that spills to disk and can be iterated repeatedly.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "millrace/util/error.hpp"
#include "millrace/util/serialization.hpp"

namespace millrace {

class SpillBuffer;
struct ShuffleContext;

namespace detail {

/// The untyped storage of a Spool: a sequence of non-empty blocks, each preceded by its size.
class SpoolStorage {
 public:
  explicit SpoolStorage(ShuffleContext& shuffle_context);

  /// Returns the size at which a Spool passes its write buffer to append_block().
  std::size_t get_block_bytes() const { return block_bytes_; }

  void append_block(std::string_view block);
  /// Must be called once between the last append_block() and the first read_block().
  void seal();

  bool has_block(std::uint64_t offset) const { return offset < size_; }
  /// Returns the block at `offset`, padded and valid until the next call, and advances `offset`.
  std::string_view read_block(std::uint64_t& offset);

  void clear() {
    size_ = 0;
    spill_buffer_.reset();
  }

 private:
  std::string_view read_bytes(std::uint64_t& offset, std::size_t size);

  ShuffleContext* shuffle_context_;
  std::size_t block_bytes_;
  std::uint64_t size_ = 0;
  /// Not shared: unlike a unique_ptr, it can be destroyed where SpillBuffer is incomplete.
  std::shared_ptr<SpillBuffer> spill_buffer_;
  Buffer read_buffer_;
};

}  // namespace detail

/// A list of any length that can be iterated many times, and spills when it exceeds the memory
/// budget. After for_each(), add() is permitted only after clear().
template <class T>
class Spool {
 public:
  explicit Spool(ShuffleContext& shuffle_context) : storage_(shuffle_context) {}

  std::uint64_t size() const { return size_; }

  /// Copies `item`, including the text of its string views.
  void add(const T& item) { add_fields(item); }

  /// Like add(), but takes the fields of a T.
  void add_fields(const auto&... fields) {
    if (is_sealed_) throw Error("cannot add to a Spool after for_each(); call clear() first");
    ++size_;
    (encode<EncodingMode::unordered>(write_buffer_, fields), ...);
    if (write_buffer_.size() < storage_.get_block_bytes()) return;
    storage_.append_block(write_buffer_.view());
    write_buffer_.clear();
  }

  /// Calls `visit(const T&)` for each item, in insertion order.
  template <class Visit>
  void for_each(Visit visit) {
    const auto visit_block = [&](std::string_view block) {
      for (Decoder decoder(block, scratch_); !decoder.done();) {
        decoder.read_into<EncodingMode::unordered>(current_item_);
        visit(std::as_const(current_item_));
      }
    };
    if (!std::exchange(is_sealed_, true) && storage_.has_block(0)) storage_.seal();
    for (std::uint64_t offset = 0; storage_.has_block(offset);)
      visit_block(storage_.read_block(offset));
    visit_block(write_buffer_.view());
  }

  void clear() {
    size_ = 0;
    is_sealed_ = false;
    write_buffer_.clear();
    storage_.clear();
  }

 private:
  detail::SpoolStorage storage_;
  std::uint64_t size_ = 0;
  bool is_sealed_ = false;
  /// The encoded items that follow those in `storage_`.
  Buffer write_buffer_;
  Arena scratch_;
  T current_item_{};
};

}  // namespace millrace
