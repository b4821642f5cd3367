#include "millrace/metrics/terminal.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <cstdlib>
#include <tuple>

#include "millrace/mpi/launcher/standard_streams.hpp"

namespace millrace {

std::optional<Terminal> Terminal::open_standard_error() {
  const char* const terminal_type = std::getenv("TERM");
  if (terminal_type != nullptr && std::string_view(terminal_type) == "dumb") return std::nullopt;
  if (isatty(STDERR_FILENO) != 0) return Terminal("");
  const std::string path = get_launcher_stderr_path();
  if (!path.starts_with("/dev/pts/") && !path.starts_with("/dev/tty")) return std::nullopt;
  const Terminal terminal(path);
  const int descriptor = terminal.open_descriptor();
  // A rank is in the background, so under `stty tostop` writing would stop it.
  termios modes{};
  const bool is_writable = tcgetattr(descriptor, &modes) == 0 && (modes.c_lflag & TOSTOP) == 0;
  close(descriptor);
  return is_writable ? std::optional(terminal) : std::nullopt;
}

std::size_t Terminal::width() const {
  const int descriptor = open_descriptor();
  winsize window{};
  ioctl(descriptor, TIOCGWINSZ, &window);
  close(descriptor);
  return window.ws_col != 0 ? window.ws_col : 80;
}

void Terminal::write(std::string_view text) const {
  if (text.empty()) return;
  const int descriptor = open_descriptor();
  std::ignore = ::write(descriptor, text.data(), text.size());
  close(descriptor);
}

int Terminal::open_descriptor() const {
  return path_.empty() ? dup(STDERR_FILENO)
                       : ::open(path_.c_str(), O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
}

}  // namespace millrace
