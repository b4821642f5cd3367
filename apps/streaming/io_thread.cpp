#include "streaming/io_thread.hpp"

#include <pthread.h>

#include <utility>

namespace apps::streaming {

IoThread::IoThread(const std::optional<cpu_set_t>& cpus)
    : thread_([this](const std::stop_token& stop) { run_tasks(stop); }) {
  if (cpus) pthread_setaffinity_np(thread_.native_handle(), sizeof *cpus, &*cpus);
}

std::future<bool> IoThread::submit(std::packaged_task<bool()> task) {
  std::future<bool> result = task.get_future();
  {
    const std::scoped_lock lock(mutex_);
    task_ = std::move(task);
  }
  task_available_.notify_one();
  return result;
}

void IoThread::run_tasks(const std::stop_token& stop) {
  while (true) {
    std::unique_lock lock(mutex_);
    if (!task_available_.wait(lock, stop, [&] { return task_.valid(); })) return;
    auto task = std::exchange(task_, {});
    lock.unlock();
    task();
  }
}

}  // namespace apps::streaming
