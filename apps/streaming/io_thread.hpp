// A background thread for pipe I/O.
#pragma once

#include <sched.h>

#include <condition_variable>
#include <future>
#include <mutex>
#include <optional>
#include <thread>

namespace apps::streaming {

/// Runs one task at a time, concurrently with the rank's main thread. A task must not call MPI.
class IoThread {
 public:
  /// `cpus` is the thread's affinity mask. By default it inherits the rank's.
  explicit IoThread(const std::optional<cpu_set_t>& cpus);

  /// The previous task must have finished. The destructor waits for a running task.
  std::future<bool> submit(std::packaged_task<bool()> task);

 private:
  void run_tasks(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any task_available_;
  std::packaged_task<bool()> task_;
  std::jthread thread_;
};

}  // namespace apps::streaming
