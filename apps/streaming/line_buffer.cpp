#include "streaming/line_buffer.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace apps::streaming {

std::optional<std::size_t> LineBuffer::read(int descriptor, std::size_t size) {
  char* const begin = bytes_.prepare_append(size);
  const ssize_t count = ::read(descriptor, begin, size);
  if (count < 0 && errno != EINTR && errno != EAGAIN) mr::throw_errno("read", "a command's output");
  if (count <= 0) return count == 0 ? std::nullopt : std::optional<std::size_t>(0);

  const std::string_view new_bytes(begin, static_cast<std::size_t>(count));
  char* end = begin + count;
  if (follows_cr_ || new_bytes.find('\r') != std::string_view::npos) {
    end = begin;
    for (const char byte : new_bytes) {
      if (byte != '\n' || !follows_cr_) *end++ = byte == '\r' ? '\n' : byte;
      follows_cr_ = byte == '\r';
    }
  }
  bytes_.commit_append(end);
  if (const void* const last = memrchr(begin, '\n', static_cast<std::size_t>(end - begin)))
    complete_size_ = static_cast<std::size_t>(static_cast<const char*>(last) + 1 - bytes_.data());
  mr::check_record_size(get_partial_line_size(), "a line of a command's output");
  return new_bytes.size();
}

void LineBuffer::end_line() {
  if (get_partial_line_size() != 0) bytes_.push_back('\n');
  complete_size_ = bytes_.size();
}

std::string_view LineBuffer::take_lines() {
  if (complete_size_ == 0) return {};
  std::swap(bytes_, taken_lines_);
  bytes_.clear();
  bytes_.append(taken_lines_.view().substr(complete_size_));
  return taken_lines_.view().substr(0, std::exchange(complete_size_, 0));
}

}  // namespace apps::streaming
