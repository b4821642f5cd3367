// Buffers the output of a pipe and yields complete lines.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "streaming/millrace_api.hpp"

namespace apps::streaming {

/// CRLF and a lone CR are converted to LF.
class LineBuffer {
 public:
  /// Reads up to `size` bytes without blocking. Returns the byte count, or nullopt at end of file.
  std::optional<std::size_t> read(int descriptor, std::size_t size);

  /// Terminates the partial last line, if there is one.
  void end_line();

  /// Removes and returns the complete lines. The view is padded, and valid until the next call.
  std::string_view take_lines();

  /// The number of buffered bytes, including the partial last line.
  std::size_t size() const { return bytes_.size(); }
  std::size_t get_partial_line_size() const { return bytes_.size() - complete_size_; }

 private:
  mr::Buffer bytes_;
  mr::Buffer taken_lines_;
  std::size_t complete_size_ = 0;
  bool follows_cr_ = false;
};

}  // namespace apps::streaming
