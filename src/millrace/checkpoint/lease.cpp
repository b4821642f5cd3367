// A lease file has two lines: the boot ID of the owner's machine (empty if flock failed), and a
// description of the owner.
#include "millrace/checkpoint/lease.hpp"

#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <format>
#include <fstream>
#include <mutex>

#include "millrace/os/signals.hpp"

namespace millrace {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr auto heartbeat_interval = 1s;
constexpr auto lease_timeout = 5s;
constexpr std::string_view released_marker = "ended\n";

std::string read_boot_id() {
  std::string id;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> id;
  return id;
}

void touch_until_stopped(const std::stop_token& stop, int descriptor) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any condition;
  while (!condition.wait_for(lock, stop, heartbeat_interval, [&] { return stop.stop_requested(); }))
    futimens(descriptor, nullptr);
}

struct LeaseStatus {
  enum State { released, locked, unknown };

  State state = unknown;
  std::string owner = "a process that is still starting";
  std::int64_t modification_time = 0;
};

/// Reopens the file, so that an NFS client revalidates its attributes.
LeaseStatus read_lease_status(const fs::path& path) {
  revalidate_path(path);
  if (!fs::exists(path.parent_path())) return {LeaseStatus::released};
  if (!fs::exists(path)) return {};
  const File file = File::open_for_update(path);
  const std::string text = file.read_all();
  if (text.starts_with(released_marker)) return {LeaseStatus::released};
  if (!text.ends_with('\n')) return {};
  const std::size_t end = text.find('\n');
  LeaseStatus status{.owner = text.substr(end + 1, text.size() - end - 2),
                     .modification_time = fs::last_write_time(path).time_since_epoch().count()};
  if (end != 0 && text.substr(0, end) == read_boot_id())
    status.state = flock(file.descriptor(), LOCK_EX | LOCK_NB) == 0 ? LeaseStatus::released
                                                                    : LeaseStatus::locked;
  return status;
}

}  // namespace

Lease::Lease(const fs::path& path, Communicator& communicator)
    : file_(File::open_for_writing(path)) {
  const bool is_locked = flock(file_.descriptor(), LOCK_EX | LOCK_NB) == 0;
  utsname machine{};
  uname(&machine);
  file_.write(std::format("{}\nprocess {} on {}\n", is_locked ? read_boot_id() : "", getpid(),
                          std::string_view(std::data(machine.nodename))));
  const int descriptor = file_.descriptor();
  if (Communicator::allows_threads()) {
    // A thread is preferable, because the rank may run user code for an unbounded time.
    heartbeat_ = std::jthread(touch_until_stopped, descriptor);
    return;
  }
  renewal_.emplace(communicator,
                   [descriptor, last_heartbeat = std::chrono::steady_clock::now()]() mutable {
                     const auto now = std::chrono::steady_clock::now();
                     if (now - last_heartbeat < heartbeat_interval) return;
                     last_heartbeat = now;
                     futimens(descriptor, nullptr);
                   });
}

Lease::~Lease() {
  [[maybe_unused]] const auto written =
      pwrite(file_.descriptor(), released_marker.data(), released_marker.size(), 0);
}

bool Lease::is_stored_at(const fs::path& path) const {
  struct stat open_file{};
  struct stat named_file{};
  return fstat(file_.descriptor(), &open_file) == 0 && stat(path.c_str(), &named_file) == 0 &&
         open_file.st_ino == named_file.st_ino;
}

std::string Lease::find_owner(const fs::path& path) {
  const auto start = std::chrono::steady_clock::now();
  auto last_heartbeat = start;
  std::int64_t modification_time = read_lease_status(path).modification_time;
  while (true) {
    const LeaseStatus status = read_lease_status(path);
    if (status.state == LeaseStatus::released) return "";
    const auto now = std::chrono::steady_clock::now();
    if (std::exchange(modification_time, status.modification_time) != status.modification_time ||
        status.state == LeaseStatus::locked)
      last_heartbeat = now;
    // The ranks of a killed launcher keep running for up to two seconds.
    if (last_heartbeat - start > 3 * heartbeat_interval) return status.owner;
    if (now - last_heartbeat > lease_timeout) return "";
    throw_if_interrupted();
    std::this_thread::sleep_for(20ms);
  }
}

}  // namespace millrace
