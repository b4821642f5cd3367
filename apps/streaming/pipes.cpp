#include "streaming/pipes.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <thread>

namespace apps::streaming {
namespace {

using namespace std::chrono_literals;
using enum mr::Pipe::End;

/// Linux limits a user's pipe buffers to 64 MiB in total, and a node may run one rank per CPU.
std::size_t get_pipe_capacity() {
  static const std::size_t size = std::clamp<std::size_t>(
      std::bit_floor((16U << 20) / std::max(std::thread::hardware_concurrency(), 1U)), 64 << 10,
      256 << 10);
  return size;
}

std::size_t get_buffered_size(const mr::Pipe& pipe) {
  int count = 0;
  ioctl(pipe[read_end], FIONREAD, &count);
  return static_cast<std::size_t>(count);
}

std::size_t read_from(mr::Pipe& pipe, LineBuffer& lines) {
  if (pipe[read_end] < 0) return 0;
  const auto count = lines.read(pipe[read_end], get_pipe_capacity());
  if (!count) pipe.close(read_end);
  return count.value_or(0);
}

}  // namespace

Pipes::Pipes() {
  for (const int descriptor : {input_[write_end], output_[read_end]})
    fcntl(descriptor, F_SETPIPE_SZ, static_cast<int>(get_pipe_capacity()));
  for (const int descriptor : {input_[write_end], output_[read_end], errors_[read_end]})
    fcntl(descriptor, F_SETFL, O_NONBLOCK);
}

std::array<int, 3> Pipes::get_child_descriptors() const {
  return {input_[read_end], output_[write_end], errors_[write_end]};
}

void Pipes::close_output_ends() {
  output_.close(write_end);
  errors_.close(write_end);
}

bool Pipes::exchange(InputRange& input, std::chrono::microseconds poll_timeout) {
  const bool has_input = input.size != 0;
  const auto deadline = std::chrono::steady_clock::now() + poll_timeout;
  const timespec timeout{0, std::chrono::nanoseconds(poll_timeout).count()};
  for (bool has_progress = false;; has_progress = true) {
    std::array<pollfd, 3> pipes{{{has_input ? input_[write_end] : -1, POLLOUT, 0},
                                 {output_[read_end], POLLIN, 0},
                                 {errors_[read_end], POLLIN, 0}}};
    if (ppoll(pipes.data(), pipes.size(), &timeout, nullptr) <= 0) return has_progress;
    const std::size_t written = pipes[0].revents != 0 ? write_from(input) : 0;
    const std::size_t read = pipes[1].revents != 0 ? read_from(output_, output_lines) : 0;
    if (pipes[2].revents != 0) read_from(errors_, error_lines);
    if ((has_input ? input.size == 0 : !has_open_output()) ||
        output_lines.size() + error_lines.size() >= batch_bytes ||
        std::chrono::steady_clock::now() >= deadline)
      return true;
    if (pipes[2].revents == 0 && std::max(written, read) < get_pipe_capacity() / 4)
      sleep_with_backoff(has_input);
  }
}

bool Pipes::read_available() {
  return read_from(output_, output_lines) + read_from(errors_, error_lines) != 0;
}

bool Pipes::has_open_output() const { return output_[read_end] >= 0 || errors_[read_end] >= 0; }

std::size_t Pipes::get_unread_input_size() const { return get_buffered_size(input_); }

std::size_t Pipes::write_from(InputRange& input) {
  const ssize_t result = input.file != nullptr
                             ? write_from_file(input)
                             : ::write(input_[write_end], input.memory + input.offset, input.size);
  const auto count = static_cast<std::size_t>(std::max<ssize_t>(result, 0));
  input.offset += count;
  input.size -= count;
  return count;
}

/// Uses splice() to avoid a copy, and falls back to read and write if the file system lacks it.
ssize_t Pipes::write_from_file(const InputRange& input) {
  auto offset = static_cast<loff_t>(input.offset);
  const ssize_t count = splice(input.file->descriptor(), &offset, input_[write_end], nullptr,
                               input.size, SPLICE_F_NONBLOCK);
  if (count > 0 || (count < 0 && (errno == EAGAIN || errno == EINTR))) return count;
  const std::size_t free_capacity =
      get_pipe_capacity() - std::min(get_unread_input_size(), get_pipe_capacity() - 1);
  std::string copy(std::min(input.size, free_capacity), '\0');
  input.file->read_at(input.offset, copy);
  return ::write(input_[write_end], copy.data(), copy.size());
}

/// Most commands read and write one page at a time, and each such call must wake a process that
/// polls the pipe. Sleeping avoids that cost, provided that it ends before a pipe becomes empty or
/// full.
void Pipes::sleep_with_backoff(bool has_input) {
  std::this_thread::sleep_for(backoff_);
  const std::size_t margin = get_pipe_capacity() / 4;
  const bool is_late = (has_input && get_buffered_size(input_) < margin) ||
                       get_buffered_size(output_) + margin > get_pipe_capacity();
  backoff_ = is_late ? backoff_ / 2 : std::min(backoff_ + 20us, 1000us);
}

}  // namespace apps::streaming
