// A lock on a staging directory that expires when its owner dies.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <thread>

#include "millrace/mpi/communicator.hpp"
#include "millrace/os/file.hpp"

namespace millrace {

/// On the owner's machine, a flock shows immediately whether it is alive. A cluster file system may
/// keep locks local to a node, so the owner also updates the modification time every second.
class Lease {
 public:
  /// Borrows `communicator`. If MPI allows no second thread, the heartbeat runs only while it polls
  /// or waits.
  Lease(const std::filesystem::path& path, Communicator& communicator);
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  /// Releases the lease, so that the next job need not wait for the timeout.
  ~Lease();

  /// Whether `path` is still this lease's file.
  bool is_stored_at(const std::filesystem::path& path) const;

  /// Returns a description of the process that holds the lease at `path`, or an empty string if it
  /// is released or has expired. It blocks for a few seconds to distinguish a live owner from one
  /// that is exiting, or that has died on another machine.
  static std::string find_owner(const std::filesystem::path& path);

 private:
  File file_;
  std::jthread heartbeat_;
  std::optional<Communicator::PollCallback> renewal_;
};

}  // namespace millrace
