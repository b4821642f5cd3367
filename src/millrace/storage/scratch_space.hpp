// Selection of the node-local directory for temporary files.
#pragma once

#include <optional>
#include <string>

#include "millrace/os/file.hpp"

namespace millrace {

/// Creates node-local temporary files. They are unnamed, so none remains after the process exits.
class ScratchSpace {
 public:
  /// `requested_directory` is the value of `--scratch`. The default is the first writable,
  /// disk-backed directory among site-specific environment variables, $TMPDIR, /tmp and /var/tmp.
  explicit ScratchSpace(const std::optional<std::string>& requested_directory = {});

  const std::string& directory() const { return directory_; }

  File create_temporary_file() const { return File::temporary(directory_); }

  /// Creates a file for data that exceeds the memory budget. Throws if the directory is
  /// memory-backed.
  File create_spill_file() const;

 private:
  std::string directory_;
};

}  // namespace millrace
