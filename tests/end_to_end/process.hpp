// Runs the built programs as child processes.
#pragma once

#include <sys/types.h>

#include <cstdio>
#include <memory>

#include "support/support.hpp"

namespace millrace::test {

/// A child process whose standard output and error are captured.
class Process {
 public:
  /// Standard input is the file `input`.
  explicit Process(Strings command, const std::string& input = "/dev/null");
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  void send_signal(int signal) const;

  /// Throws on timeout. Termination by signal N is reported as status 128 + N.
  Result wait();

 private:
  using Capture = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

  Capture output_{std::tmpfile(), std::fclose};
  Capture errors_{std::tmpfile(), std::fclose};
  pid_t pid_ = 0;
};

inline Result run_program(Strings command, const std::string& input = "/dev/null") {
  return Process(std::move(command), input).wait();
}

/// Polls `predicate` until it is true. Returns false on timeout.
bool wait_until(const std::function<bool()>& predicate);

/// The path of a program in the build's bin directory.
inline std::string get_program_path(const std::string& name) { return MILLRACE_BIN_DIR "/" + name; }

/// A rank count that means: run without mpirun.
inline constexpr int no_launcher = 0;

/// Returns the command that runs the program `name`. `arguments` are separated by spaces.
Strings make_command(int rank_count, const std::string& name, std::string_view arguments);

inline Result run_millrace(int rank_count, std::string_view arguments) {
  return run_program(make_command(rank_count, "millrace", arguments));
}

/// A fixture whose parameter is a rank count.
class RankCountTest : public InTempDirectory, public testing::WithParamInterface<int> {
 protected:
  static Result run_command(std::string_view arguments) {
    return run_millrace(GetParam(), arguments);
  }
};

std::string format_rank_count(const testing::TestParamInfo<int>& rank_count);

}  // namespace millrace::test
