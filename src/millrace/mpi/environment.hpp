// Initializes and finalizes MPI for a program whose main() is run().
#pragma once

#include <memory>

namespace millrace {

/// A process creates one instance, before any Communicator.
class MpiEnvironment {
 public:
  /// Exits with a message and status 2 if a launcher started several processes that MPI does not
  /// connect.
  MpiEnvironment();
  ~MpiEnvironment();

  /// Whether mpirun or srun started this process.
  bool has_launcher() const { return has_launcher_; }

 private:
  struct Environment;
  bool has_launcher_ = false;
  std::unique_ptr<Environment> environment_;
};

}  // namespace millrace
