// Reads and writes on pipes whose peer is slow, idle or not yet connected.
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "millrace/os/signals.hpp"
#include "millrace/os/subprocess.hpp"
#include "support/support.hpp"

namespace millrace::test {
namespace {

class PipeWait : public InTempDirectory {
 protected:
  PipeWait() { EXPECT_EQ(mkfifo("named", 0600), 0); }

  File duplicate_pipe_end(Pipe::End end) const { return File::adopt(dup(pipe_[end]), "a pipe"); }

  /// Calls `wait` while a second thread calls `interrupt`. Exits the process, because the signal
  /// flags cannot be reset.
  [[noreturn]] static void print_error_and_exit(const std::function<void()>& wait,
                                                const std::function<void()>& interrupt) {
    std::signal(SIGINT, SIG_DFL);
    install_signal_handlers();
    {
      const std::jthread other(interrupt);
      std::print(stderr, "{}", get_error_message(wait));
    }
    _exit(0);
  }

  /// The handler runs on this thread, so it does not interrupt another thread's system call.
  static void raise_after_delay(int signal) {
    std::this_thread::sleep_for(50ms);
    std::raise(signal);
  }

 private:
  Pipe pipe_;
};

TEST_F(PipeWait, ReadIsInterruptedByASignalToAnotherThread) {
  const auto read = [this] { duplicate_pipe_end(Pipe::read_end).read_all(); };
  EXPECT_EXIT(print_error_and_exit(read, [] { raise_after_delay(SIGINT); }),
              testing::ExitedWithCode(0), "stopped by a signal");
}

TEST_F(PipeWait, WaitForWriterIsInterruptedByADeferredSignal) {
  const auto read = [] {
    defer_termination(true);
    File::open_stream("named").read_all();
  };
  EXPECT_EXIT(print_error_and_exit(read, [] { raise_after_delay(SIGTERM); }),
              testing::ExitedWithCode(0), "stopped by a signal");
}

TEST_F(PipeWait, BlockedWriteIsInterruptedByASignal) {
  const auto write = [this] { duplicate_pipe_end(Pipe::write_end).write(std::string(4_MiB, 'x')); };
  const auto interrupt_write = [this] {
    wait_until_ready(duplicate_pipe_end(Pipe::read_end).descriptor(), POLLIN);
    kill(getpid(), SIGINT);
  };
  EXPECT_EXIT(print_error_and_exit(write, interrupt_write), testing::ExitedWithCode(0),
              "stopped by a signal");
}

TEST_F(PipeWait, LateWriterIsNotTreatedAsEndOfFile) {
  const File reader = File::open_stream("named");
  const std::jthread writer([] {
    std::this_thread::sleep_for(150ms);
    File::open_for_writing("named").write("late");
  });
  EXPECT_EQ(reader.read_all(), "late");
}

TEST_F(PipeWait, WriteCompletesOnANonBlockingPipe) {
  const File reader = File::open_stream("named");
  const std::string bytes(1_MiB, 'x');
  const std::jthread writer([&] {
    const File file = File::open_for_writing("named");
    fcntl(file.descriptor(), F_SETFL, O_NONBLOCK);
    EXPECT_NO_THROW(file.write(bytes));
  });
  EXPECT_EQ(reader.read_all().size(), bytes.size());
}

}  // namespace
}  // namespace millrace::test
