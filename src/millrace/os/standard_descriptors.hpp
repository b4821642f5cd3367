// Start-up handling of the descriptors of standard input, output and error.
#pragma once

namespace millrace {

/// Occupies each of the descriptors 0 to 2 that is closed, so that no file or socket opened later
/// becomes a standard stream. Reading standard input and writing standard output then fail with
/// EBADF, and standard error is discarded.
void reserve_standard_descriptors();

/// If standard input is a pipe, replaces it with /dev/null and starts a thread that discards its
/// data. srun copies its input to every task, and blocks as soon as one of them does not read.
void discard_standard_input();

}  // namespace millrace
