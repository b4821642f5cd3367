#include "millrace/os/standard_descriptors.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <thread>

#include "millrace/os/file.hpp"

namespace millrace {

void reserve_standard_descriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) >= 0) continue;
    // open() returns the lowest free descriptor. A symbolic link opened with O_PATH permits no I/O
    // and, unlike /dev/null, cannot be reopened through /dev/stdin as an empty input.
    if (descriptor == STDERR_FILENO || open("/proc/self", O_PATH | O_NOFOLLOW) < 0)
      open("/dev/null", descriptor == STDOUT_FILENO ? O_RDONLY : O_WRONLY);
  }
}

void discard_standard_input() {
  struct stat status{};
  if (fstat(STDIN_FILENO, &status) != 0 || !S_ISFIFO(status.st_mode)) return;
  const int pipe_descriptor = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
  dup2(File::open("/dev/null").descriptor(), STDIN_FILENO);
  std::thread([pipe_descriptor] {
    std::array<char, 64_KiB> block{};
    for (ssize_t count = 1; count > 0 || (count < 0 && errno == EINTR);)
      count = read(pipe_descriptor, block.data(), block.size());
    close(pipe_descriptor);
  }).detach();
}

}  // namespace millrace
