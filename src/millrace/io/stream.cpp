#include <algorithm>

#include "millrace/io/byte_source.hpp"

namespace millrace {

Stream::Stream(const ByteSource& source, std::uint64_t offset)
    : read_([&source, offset](std::span<char> buffer) mutable {
        buffer = buffer.first(std::min<std::uint64_t>(buffer.size(), source.size - offset));
        source.read_at(std::exchange(offset, offset + buffer.size()), buffer);
        return buffer.size();
      }),
      position_(offset) {}

std::size_t Stream::read(std::span<char> buffer) {
  std::size_t count = get_buffered().copy(buffer.data(), buffer.size());
  consumed_size_ += count;
  count += read_unbuffered(buffer.subspan(count));
  position_ += count;
  return count;
}

std::string_view Stream::peek(std::size_t count) {
  if (get_buffered().size() >= count) return get_buffered();
  buffer_.erase(0, std::exchange(consumed_size_, 0));
  const std::size_t size = buffer_.size();
  buffer_.resize(count);
  buffer_.resize(size + read_unbuffered(std::span(buffer_).subspan(size)));
  return buffer_;
}

std::size_t Stream::read_unbuffered(std::span<char> buffer) {
  std::size_t size = 0;
  for (std::size_t read_size = 1; size < buffer.size() && read_size != 0; size += read_size)
    read_size = read_(buffer.subspan(size));
  return size;
}

void Stream::skip(std::uint64_t count) {
  while (count != 0 && (!get_buffered().empty() || !peek(block_size).empty())) {
    const std::size_t skipped_size = std::min<std::uint64_t>(count, get_buffered().size());
    consumed_size_ += skipped_size;
    position_ += skipped_size;
    count -= skipped_size;
  }
}

}  // namespace millrace
