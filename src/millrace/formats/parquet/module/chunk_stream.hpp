// The input of libparquet's page reader.
#pragma once

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/memory_pool.h>
#include <arrow/result.h>
#include <parquet/exception.h>
#include <parquet/platform.h>

#include <algorithm>
#include <cstring>

#include "millrace/io/byte_source.hpp"

namespace millrace {

/// Reads the range [begin, end) of a borrowed source through one buffer, which grows to the size of
/// the largest read. Each result is a view of that buffer, and is valid until the next call.
class ChunkStream final : public arrow::io::InputStream {
 public:
  ChunkStream(const ByteSource& source, std::int64_t begin, std::int64_t end)
      : source_(source), position_(begin), end_(end) {}

  arrow::Result<std::string_view> Peek(std::int64_t size) override {
    size = std::clamp<std::int64_t>(size, 0, end_ - position_);
    if (size > buffered_size_) fill_buffer(size);
    return std::string_view(get_next_byte(), static_cast<std::size_t>(size));
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t size) override {
    auto bytes = std::make_shared<arrow::Buffer>(*Peek(size));
    position_ += bytes->size();
    buffer_offset_ += bytes->size();
    buffered_size_ -= bytes->size();
    return bytes;
  }

  arrow::Result<std::int64_t> Read(std::int64_t size, void* output) override {
    const std::shared_ptr<arrow::Buffer> bytes = *Read(size);
    std::copy_n(bytes->data(), bytes->size(), static_cast<std::uint8_t*>(output));
    return bytes->size();
  }

  arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  /// Avoids a system call for each of many small pages.
  static constexpr std::int64_t min_read_size = 64 << 10;

  char* get_next_byte() const { return buffer_->mutable_data_as<char>() + buffer_offset_; }

  void fill_buffer(std::int64_t size) {
    size = std::min(std::max(size, min_read_size), end_ - position_);
    std::memmove(buffer_->mutable_data(), get_next_byte(),
                 static_cast<std::size_t>(buffered_size_));
    buffer_offset_ = 0;
    PARQUET_THROW_NOT_OK(buffer_->Resize(size, /*shrink_to_fit=*/false));
    source_.read_at(
        static_cast<std::uint64_t>(position_ + buffered_size_),
        {get_next_byte() + buffered_size_, static_cast<std::size_t>(size - buffered_size_)});
    buffered_size_ = size;
  }

  const ByteSource& source_;
  std::int64_t position_;
  std::int64_t end_;
  std::shared_ptr<arrow::ResizableBuffer> buffer_ =
      parquet::AllocateBuffer(arrow::system_memory_pool(), 1);
  /// The location in the buffer of the bytes from `position_` on.
  std::int64_t buffer_offset_ = 0;
  std::int64_t buffered_size_ = 0;
};

}  // namespace millrace
