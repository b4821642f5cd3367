// Non-blocking I/O on the standard input, output and error of a child process.
#pragma once

#include <sys/types.h>

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "streaming/line_buffer.hpp"

namespace apps::streaming {

/// A borrowed byte range of a command's input.
struct InputRange {
  static InputRange from_memory(std::string_view bytes) {
    return {.memory = bytes.data(), .size = bytes.size()};
  }

  /// The bytes are stored in either `memory` or `file`.
  const char* memory = nullptr;
  const mr::File* file = nullptr;
  std::uint64_t offset = 0;
  std::size_t size = 0;
};

/// The three pipes are polled together, so that a full pipe cannot cause a deadlock.
class Pipes {
 public:
  /// exchange() returns when at least this much output is buffered.
  static constexpr std::size_t batch_bytes = 1 << 20;

  Pipes();

  std::array<int, 3> get_child_descriptors() const;
  /// Closes this process's copies of the output write ends. Call it after spawning the child.
  void close_output_ends();
  void close_input() { input_.close(mr::Pipe::write_end); }

  /// Consumes `input` and reads into the line buffers, until `input` is written, `batch_bytes` are
  /// buffered, the output is closed or `poll_timeout` expires. Returns whether any pipe was ready.
  bool exchange(InputRange& input, std::chrono::microseconds poll_timeout);
  /// Reads without blocking, and returns whether any bytes were read.
  bool read_available();

  bool has_open_output() const;
  /// Returns the number of bytes that are written but that the command has not read.
  std::size_t get_unread_input_size() const;

  LineBuffer output_lines;
  LineBuffer error_lines;

 private:
  std::size_t write_from(InputRange& input);
  ssize_t write_from_file(const InputRange& input);
  void sleep_with_backoff(bool has_input);

  /// This process keeps the read end open, to avoid SIGPIPE and to measure the unread input.
  mr::Pipe input_;
  mr::Pipe output_;
  mr::Pipe errors_;
  std::chrono::microseconds backoff_{0};
};

}  // namespace apps::streaming
