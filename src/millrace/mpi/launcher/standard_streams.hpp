// How a rank's standard streams reach the user through mpirun.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "millrace/os/file.hpp"

namespace millrace {

/// The path to which an mpirun on this node forwards standard error, or an empty string.
std::string get_launcher_stderr_path();

/// Opens the pipe or file to which mpirun forwards standard output, since mpirun copies at only 100
/// MB/s and ignores write errors. Returns nullopt if there is none, or if access is denied.
std::optional<File> open_launcher_stdout();

/// If mpirun's standard output is a file that open_launcher_stdout() cannot return, allocates
/// `byte_count` bytes at its current offset. Throws on a full disk, which mpirun would ignore.
void reserve_mpirun_output(std::uint64_t byte_count);

/// Whether the launcher is that of Open MPI 5. If it receives a rank's standard error while it
/// buffers a partial line of that rank's standard output, it writes that line to the wrong stream,
/// and vice versa.
bool launcher_mixes_streams();

/// If standard error is a pipe, blocks until it is empty, for at most 10 s.
void drain_standard_error();

}  // namespace millrace
