// A temporary directory that is removed even if the process is killed.
#pragma once

#include <string>

#include "millrace/os/file.hpp"
#include "millrace/os/subprocess.hpp"

namespace millrace {

class ScratchSpace;

/// A new directory in the scratch space, removed when this object is destroyed or the process
/// exits.
class ScratchDirectory {
 public:
  explicit ScratchDirectory(const ScratchSpace& scratch);
  ~ScratchDirectory();

  /// Returns an absolute path.
  const std::string& path() const { return directory_.path(); }

 private:
  /// The directory itself, with an exclusive flock that marks it as in use.
  File directory_;
  CleanupWatchdog watchdog_;
};

/// Removes this user's scratch directories on this host whose process was killed together with its
/// CleanupWatchdog. It costs one lstat if there are none.
void remove_abandoned_scratch_directories(const ScratchSpace& scratch);

}  // namespace millrace
