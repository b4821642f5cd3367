// Pipes, child processes, a cleanup watchdog, and discovery of an executable's shared libraries.
#pragma once

#include <sched.h>
#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace millrace {

/// Owns both ends of a pipe, until they are closed.
class Pipe {
 public:
  enum End { read_end, write_end };

  Pipe();
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe();

  /// Returns the descriptor of `end`, or -1 if it is closed.
  int operator[](End end) const { return ends_[end]; }
  void close(End end);

 private:
  std::array<int, 2> ends_{};
};

/// The parameters of a child process.
struct SpawnOptions {
  /// The path of the executable. If the kernel does not recognize its format, `sh` runs it.
  std::string program;
  /// Includes argv[0].
  std::vector<std::string> arguments;
  std::vector<std::string> environment{};
  std::string directory = "/";
  /// Standard input, output and error; -1 closes the stream. No other descriptor is inherited.
  std::array<int, 3> descriptors{-1, -1, -1};
  std::optional<cpu_set_t> cpus{};
  bool dies_with_parent = true;
};

/// A child process that leads a new session, with default signal actions and an empty signal mask.
class Process {
 public:
  /// Throws an Error if the program cannot be run.
  explicit Process(const SpawnOptions& options);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  /// Kills the child's process group and reaps the child.
  ~Process();

  pid_t id() const { return id_; }

  /// Returns the exit status, the negated number of the fatal signal, or nullopt while it is
  /// running.
  std::optional<int> status() const;
  void wait() const;

 private:
  pid_t id_ = 0;
};

/// A shell process that cleans up however this process exits, even by SIGKILL. It runs `script`,
/// whose standard input receives the lines passed to write_line(), and reaches end of file when
/// this process exits or this object is destroyed.
class CleanupWatchdog {
 public:
  /// `argument` is the script's `$1`.
  CleanupWatchdog(const std::string& script, const std::string& argument);
  /// Waits for the script to exit.
  ~CleanupWatchdog();

  void write_line(std::string_view line) const;

 private:
  Pipe liveness_pipe_;
  Process shell_;
};

/// Returns the absolute paths of the shared libraries that the dynamic loader resolves for
/// `executable`, directly or indirectly, with `library_path` as LD_LIBRARY_PATH. Empty for a script
/// or a static executable. The executable is not run.
std::vector<std::string> list_shared_libraries(const std::string& executable,
                                               const std::string& library_path);

/// Returns a digest of the paths, sizes and modification times of `libraries`. It omits the change
/// time, which differs among nodes that have installed the same package.
std::uint64_t digest_shared_libraries(const std::vector<std::string>& libraries);

}  // namespace millrace
