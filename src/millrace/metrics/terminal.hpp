// Direct access to the user's terminal, for the progress line.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace millrace {

/// The terminal that standard error is connected to, directly or through mpirun.
class Terminal {
 public:
  /// Returns nullopt if standard error is a file or a pipe, or if the terminal cannot erase a line.
  static std::optional<Terminal> open_standard_error();

  /// Returns the current width in columns.
  std::size_t width() const;

  /// Bypasses mpirun, which buffers incomplete lines in Open MPI 5. Errors are ignored.
  void write(std::string_view text) const;

 private:
  explicit Terminal(std::string path) : path_(std::move(path)) {}

  /// Returns a new descriptor, which the caller must close, or -1.
  int open_descriptor() const;

  /// Empty if this process's standard error is the terminal.
  std::string path_;
};

}  // namespace millrace
