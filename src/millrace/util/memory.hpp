// Padded byte buffers and an arena allocator.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/util/bytes.hpp"

namespace millrace {

constexpr std::size_t operator""_KiB(unsigned long long count) { return count << 10; }
constexpr std::size_t operator""_MiB(unsigned long long count) { return count << 20; }

inline constexpr std::size_t small_page_bytes = 4_KiB;
inline constexpr std::size_t huge_page_bytes = 2_MiB;
/// A key or value above this size takes slow paths that avoid keeping extra copies of it.
inline constexpr std::size_t large_record_bytes = 1_MiB;

constexpr std::size_t round_up(std::size_t size, std::size_t unit) {
  return (size + unit - 1) / unit * unit;
}

/// Copies `source` to `destination`, and returns the pages of `source` to the kernel as it goes, so
/// that only one copy is resident. `source` must be in an AlignedBuffer; its contents are lost.
void move_bytes(char* destination, std::string_view source);

/// Owns zero-initialized, padded memory that is aligned to a cache line. A large buffer is an
/// anonymous mapping that requests huge pages, and is not resident until it is accessed.
class AlignedBuffer {
 public:
  AlignedBuffer() = default;
  explicit AlignedBuffer(std::size_t size) { reserve(size); }
  AlignedBuffer(AlignedBuffer&& other) noexcept { *this = std::move(other); }
  AlignedBuffer& operator=(AlignedBuffer&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~AlignedBuffer();

  /// Grows size() to at least `size`. The contents are preserved, but data() may change.
  void reserve(std::size_t size) {
    if (size > size_) [[unlikely]]
      grow(size);
  }

  /// Like reserve(), but returns at least `size` bytes that are aligned to a huge page.
  std::span<char> reserve_huge_pages(std::size_t size);

  /// Returns the pages to the kernel. The buffer keeps its address, and contains zeros again.
  void discard() const;

  /// Like reserve(), for `count` objects of a trivial type. Returns the first object.
  template <class T>
  T* reserve_for(std::size_t count) {
    reserve(count * sizeof(T));
    return as<T>();
  }

  template <class T>
  T* as() const {
    return static_cast<T*>(data_);
  }
  char* data() const { return as<char>(); }
  std::size_t size() const { return size_; }

 private:
  void grow(std::size_t size);
  void remap(std::size_t size);

  void* data_ = nullptr;
  std::size_t size_ = 0;
};

/// A growable, padded byte string that is optimized for short appends.
class Buffer {
 public:
  /// Returns the address for up to `count` more bytes. Write them, then pass their end to
  /// commit_append().
  char* prepare_append(std::size_t count) {
    storage_.reserve(size_ + count + 1);
    return storage_.data() + size_;
  }
  void commit_append(const char* end) { size_ = static_cast<std::size_t>(end - storage_.data()); }

  void append(std::string_view text) {
    const std::size_t size = size_ + text.size();
    copy_to_padded(prepare_append(text.size()), text);
    size_ = size;
  }
  void push_back(char byte) {
    const std::size_t size = size_ + 1;
    *prepare_append(1) = byte;
    size_ = size;
  }
  void truncate(std::size_t size) { size_ = size; }
  void clear() { size_ = 0; }
  /// Like clear(), but also frees the memory if the size exceeds large_record_bytes.
  void clear_and_shrink() {
    if (std::exchange(size_, 0) > large_record_bytes) [[unlikely]]
      storage_ = AlignedBuffer();
  }

  char* data() const { return storage_.data(); }
  std::size_t size() const { return size_; }
  std::string_view view() const { return {data(), size_}; }

 private:
  AlignedBuffer storage_;
  std::size_t size_ = 0;
};

/// A bump allocator. Its allocations are padded, never move, and are freed together.
class Arena {
 public:
  char* allocate(std::size_t size) {
    if (size >= available_bytes_) [[unlikely]]
      start_chunk(size);
    available_bytes_ -= size;
    used_bytes_ += size;
    return std::exchange(next_, next_ + size);
  }

  std::string_view copy(std::string_view text) {
    char* const destination = allocate(text.size());
    copy_to_padded(destination, text);
    return {destination, text.size()};
  }

  /// Invalidates all allocations, and retains their memory for reuse.
  void clear() { chunks_in_use_ = available_bytes_ = used_bytes_ = 0; }

  std::size_t used() const { return used_bytes_; }

 private:
  void start_chunk(std::size_t size);

  std::vector<AlignedBuffer> chunks_;
  std::size_t chunks_in_use_ = 0;
  char* next_ = nullptr;
  std::size_t available_bytes_ = 0;
  std::size_t used_bytes_ = 0;
};

}  // namespace millrace
