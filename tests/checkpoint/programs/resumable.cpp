// The jobs of shapes.hpp as a program, with fault injection by these environment variables:
//
//   PAUSE=N     each item takes N microseconds; the first creates the file `busy`
//   FAULT=KIND  is injected on rank FAULT_RANK (default 0) at its FAULT_CALL-th write, sync or
//               rename in the staging directory: `die` is SIGKILL, `orphan` is SIGKILL for the
//               launcher, `warn` is SIGUSR1, and `fail` makes that call and all later ones fail
//   FAULT_AT=S  counts only the calls whose path contains S
//   LIKE_NFS=1  renameat2() is not supported
//   EMBEDDED=1  initializes MPI with MPI_THREAD_SINGLE, and runs wait_for_lease_renewal()
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <millrace/embed.hpp>
#include <thread>

#include "checkpoint/programs/shapes.hpp"

namespace {

std::string read_variable(const char* name, const char* fallback = "") {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : fallback;
}

/// Returns whether the call must fail.
bool inject_fault(const std::string& path) {
  static const std::string fault =
      read_variable("FAULT_RANK", "0") == read_variable("OMPI_COMM_WORLD_RANK", "0")
          ? read_variable("FAULT")
          : "";
  static long remaining_call_count = std::stol(read_variable("FAULT_CALL", "1"));
  if (fault.empty() || path.find(".millrace/") == std::string::npos ||
      path.find(read_variable("FAULT_AT")) == std::string::npos || --remaining_call_count > 0)
    return false;
  if (remaining_call_count == 0 && fault == "die") kill(getpid(), SIGKILL);
  if (remaining_call_count == 0 && fault == "orphan") kill(getppid(), SIGKILL);
  if (remaining_call_count == 0 && fault == "warn") kill(getpid(), SIGUSR1);
  errno = EIO;
  return fault == "fail";
}

bool inject_fault(int descriptor) {
  std::error_code ignored;
  return inject_fault(
      std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor), ignored));
}

std::ptrdiff_t count_threads() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

/// Waits until the lease on `out` is renewed. Returns the number of threads that the job started.
int wait_for_lease_renewal() try {
  MPI_Init(nullptr, nullptr);
  const std::ptrdiff_t threads = count_threads();
  const auto await_renewal = [&](const millrace::Job& job) {
    const auto get_modification_time = [] {
      return std::filesystem::last_write_time(".out.millrace/1/lock");
    };
    for (const auto first = get_modification_time(); get_modification_time() == first; job.poll())
      usleep(10'000);
    return static_cast<int>(count_threads() - threads);
  };
  const int added_thread_count = millrace::run_on(MPI_COMM_WORLD, await_renewal, {"-o", "out"});
  MPI_Finalize();
  return added_thread_count;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return EXIT_FAILURE;
}

}  // namespace

// These override the functions of the C library.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

ssize_t pwrite(int descriptor, const void* bytes, size_t size, off_t offset) {
  return inject_fault(descriptor) ? -1 : syscall(SYS_pwrite64, descriptor, bytes, size, offset);
}

int fsync(int descriptor) {
  return inject_fault(descriptor) ? -1 : static_cast<int>(syscall(SYS_fsync, descriptor));
}

int rename(const char* from, const char* to) noexcept {
  if (inject_fault(std::string(from) + "->" + to)) return -1;
  return static_cast<int>(syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, 0));
}

int renameat2(int from_directory, const char* from, int to_directory, const char* to,
              unsigned flags) noexcept {
  if (!read_variable("LIKE_NFS").empty()) {
    errno = EINVAL;
    return -1;
  }
  if (inject_fault(from)) return -1;
  const long result = syscall(SYS_renameat2, from_directory, from, to_directory, to, flags);
  const int error = errno;
  inject_fault(std::string(from) + " after");
  errno = error;
  return static_cast<int>(result);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

int main(int argc, char** argv) {
  if (!read_variable("EMBEDDED").empty()) return wait_for_lease_renewal();
  const std::chrono::microseconds pause(std::stol(read_variable("PAUSE", "0")));
  millrace::test::on_item = [pause, is_first = true]() mutable {
    if (pause.count() == 0) return;
    if (std::exchange(is_first, false)) millrace::File::open_for_writing("busy");
    std::this_thread::sleep_for(pause);
  };
  return millrace::run(argc, argv, millrace::test::get_job_shapes());
}
