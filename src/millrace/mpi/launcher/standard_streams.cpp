#include "millrace/mpi/launcher/standard_streams.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <format>
#include <fstream>
#include <thread>

#include "millrace/util/error.hpp"

namespace millrace {
namespace {

namespace fs = std::filesystem;

fs::path get_proc_path(pid_t process_id, std::string_view name) {
  return std::format("/proc/{}/{}", process_id, name);
}

/// Empty if `link` is unreadable.
std::string read_link_target(const fs::path& link) {
  std::error_code ignored;
  return fs::read_symlink(link, ignored);
}

/// Whether `process_id` has the other end of `stream`, a pipe or pseudo-terminal as named in /proc.
bool owns_peer_descriptor(pid_t process_id, const std::string& stream) {
  std::error_code ignored;
  const fs::directory_iterator descriptors(get_proc_path(process_id, "fd"), ignored);
  for (auto link = descriptors; link != end(link); link.increment(ignored)) {
    const std::string target = read_link_target(*link);
    if (target == stream && stream.starts_with("pipe:")) return true;
    if (!target.ends_with("/ptmx")) continue;
    const auto index = read_number_from_file(
        get_proc_path(process_id, "fdinfo") / link->path().filename(), "tty-index:");
    if (index && stream == std::format("/dev/pts/{}", *index)) return true;
  }
  return false;
}

/// The mpirun on this node that forwards `descriptor`, which is standard output or error.
std::optional<pid_t> find_reading_mpirun(int descriptor) {
  const std::string link = std::format("fd/{}", descriptor);
  const std::string stream = read_link_target(get_proc_path(getpid(), link));
  if (!stream.starts_with(descriptor == STDOUT_FILENO ? "/dev/pts/" : "pipe:")) return std::nullopt;
  pid_t reader_id = getppid();
  while (read_link_target(get_proc_path(reader_id, link)) == stream)  // A wrapper script.
    reader_id = static_cast<pid_t>(
        read_number_from_file(get_proc_path(reader_id, "status"), "PPid:").value_or(0));
  const std::string name = fs::path(read_link_target(get_proc_path(reader_id, "exe"))).filename();
  const bool is_mpirun = name == "orterun" || name == "prterun" || name == "prte";
  return is_mpirun && owns_peer_descriptor(reader_id, stream) ? std::optional(reader_id)
                                                              : std::nullopt;
}

/// Whether mpirun is configured to tag or redirect the ranks' output.
bool transforms_output(pid_t mpirun) {
  std::ifstream words(get_proc_path(mpirun, "cmdline"));
  const char* const program = std::getenv("OMPI_COMMAND");
  for (std::string word; std::getline(words, word, '\0');) {
    if (program != nullptr && fs::path(word).filename() == fs::path(program).filename())
      break;  // The remaining words are the program's arguments.
    if (word.starts_with('-') &&
        (word.find("output") != std::string::npos || word.ends_with("xterm")))
      return true;
  }
  return std::ranges::any_of(
      std::array{"OMPI_MCA_orte_tag_output", "OMPI_MCA_orte_timestamp_output",
                 "OMPI_MCA_orte_xml_output", "OMPI_MCA_orte_output_filename"},
      [](const char* name) { return std::getenv(name) != nullptr; });
}

/// Duplicates another process's descriptor, which shares its file offset. Returns -1 on failure.
int copy_descriptor(pid_t process_id, int descriptor) {
  // The numbers of pidfd_open() and pidfd_getfd(), which older headers lack.
  const auto handle = static_cast<int>(syscall(434, process_id, 0));
  if (handle < 0) return -1;
  const auto copy = static_cast<int>(syscall(438, handle, descriptor, 0));
  close(handle);
  return copy;
}

/// O_NONBLOCK keeps open() from blocking on a FIFO that has no reader.
int reopen_for_writing(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor >= 0) fcntl(descriptor, F_SETFL, 0);
  return descriptor;
}

/// The mpirun, on this node, that copies standard output to its own without modifying it.
std::optional<pid_t> find_forwarding_mpirun() {
  const std::optional<pid_t> mpirun = find_reading_mpirun(STDOUT_FILENO);
  return mpirun && !transforms_output(*mpirun) ? mpirun : std::nullopt;
}

bool is_output_in_append_mode(pid_t process_id) {
  std::ifstream info(get_proc_path(process_id, "fdinfo/1"));
  for (std::string word; word != "flags:" && info >> word;) {
  }
  int flags = 0;
  return info >> std::oct >> flags && (flags & O_APPEND) != 0;
}

/// A descriptor whose writes are equivalent to writes to the process's standard output, or -1.
int open_process_stdout(pid_t process_id) {
  const fs::path path = get_proc_path(process_id, "fd/1");
  if (std::error_code ignored; !fs::is_regular_file(path, ignored)) return reopen_for_writing(path);
  // A regular file must be written at the offset that mpirun shares with its shell.
  const int descriptor = copy_descriptor(process_id, STDOUT_FILENO);
  if (descriptor >= 0 || !is_output_in_append_mode(process_id)) return descriptor;
  return open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
}

/// Throws unless the file system provides storage for the bytes of `file` in [begin, end).
void allocate_range(File file, std::uint64_t begin, std::uint64_t end) {
  if (fallocate(file.descriptor(), FALLOC_FL_KEEP_SIZE, static_cast<off_t>(begin),
                static_cast<off_t>(end - begin)) == 0)
    return;
  if (errno != EOPNOTSUPP && errno != ENOSYS && errno != EINTR) {
    const int error = errno;
    file.resize(file.size());  // Frees the blocks that were allocated beyond the end of the file.
    errno = error;
    throw_errno("write", file.path());
  }
  // NFS before version 4.2 has no fallocate. mpirun overwrites these zeros with the output.
  const std::string zeros(256_KiB, '\0');
  for (std::uint64_t offset = std::max(begin, file.size()); offset < end; offset += zeros.size())
    file.write_at(offset, std::string_view(zeros).substr(0, end - offset));
  file.close();
}

}  // namespace

std::string get_launcher_stderr_path() {
  const std::optional<pid_t> mpirun = find_reading_mpirun(STDERR_FILENO);
  return mpirun ? read_link_target(get_proc_path(*mpirun, "fd/2")) : "";
}

std::optional<File> open_launcher_stdout() {
  const std::optional<pid_t> mpirun = find_forwarding_mpirun();
  const int descriptor = mpirun ? open_process_stdout(*mpirun) : -1;
  if (descriptor < 0) return std::nullopt;
  File file = File::adopt(descriptor, "standard output");
  // On a terminal, the result must not overtake what the job has shown there.
  if (isatty(descriptor) != 0) return std::nullopt;
  return file;
}

void reserve_mpirun_output(std::uint64_t byte_count) {
  const std::optional<pid_t> mpirun = byte_count != 0 ? find_forwarding_mpirun() : std::nullopt;
  if (!mpirun) return;
  const fs::path path = get_proc_path(*mpirun, "fd/1");
  if (std::error_code ignored; !fs::is_regular_file(path, ignored)) return;
  if (const int direct = open_process_stdout(*mpirun); direct >= 0) {
    close(direct);
    return;
  }
  const auto offset = read_number_from_file(get_proc_path(*mpirun, "fdinfo/1"), "pos:");
  const int descriptor = offset ? reopen_for_writing(path) : -1;
  if (descriptor >= 0)
    allocate_range(File::adopt(descriptor, "standard output"), *offset, *offset + byte_count);
}

bool launcher_mixes_streams() { return std::getenv("PRTE_LAUNCHED") != nullptr; }

void drain_standard_error() {
  struct stat status{};
  if (fstat(STDERR_FILENO, &status) != 0 || !S_ISFIFO(status.st_mode)) return;
  // A reader that has stopped must not hang the job.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
  for (int unread = 0; ioctl(STDERR_FILENO, FIONREAD, &unread) == 0 && unread != 0 &&
                       std::chrono::steady_clock::now() < deadline;)
    std::this_thread::sleep_for(std::chrono::microseconds(200));
}

}  // namespace millrace
