// Runs a job inside a program that has initialized MPI itself.
#pragma once

#include <mpi.h>

#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "millrace/millrace.hpp"

namespace millrace {
namespace detail {

void run_embedded(MPI_Comm communicator, const std::function<void(Job&)>& body,
                  const JobConfig& config);
void run_embedded(MPI_Comm communicator, const std::function<void(Job&)>& body,
                  const std::vector<std::string>& arguments);

}  // namespace detail

/// Collective over `communicator`: runs `body(Job&)` and returns its result on this rank, which
/// must not refer to the job's memory. `options` is a JobConfig, or inputs and options in
/// command-line syntax, such as `{"--memory", "1G"}`.
///
/// The job communicates on a duplicate of `communicator`, prints no summary, writes no checkpoints,
/// and changes neither signal handlers nor the environment. If it fails on any rank, all ranks
/// throw an Error with the same message. It calls MPI only from the calling thread, and starts no
/// thread under MPI_THREAD_SINGLE.
template <class Body, class Options = std::vector<std::string>>
auto run_on(MPI_Comm communicator, Body body, const Options& options = {}) {
  using Result = std::invoke_result_t<Body&, Job&>;
  if constexpr (std::is_void_v<Result>) {
    detail::run_embedded(communicator, std::ref(body), options);
  } else {
    std::optional<Result> result;
    detail::run_embedded(communicator, [&](Job& job) { result.emplace(body(job)); }, options);
    return std::move(result).value();
  }
}

}  // namespace millrace
