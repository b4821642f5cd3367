#include "millrace/mpi/environment.hpp"

#include <unistd.h>

#include <boost/mpi/communicator.hpp>
#include <boost/mpi/environment.hpp>
#include <cstdlib>
#include <print>

#include "millrace/mpi/launcher/launch_environment.hpp"
#include "millrace/mpi/launcher/open_mpi.hpp"
#include "millrace/mpi/launcher/slurm.hpp"
#include "millrace/os/standard_descriptors.hpp"

namespace millrace {
namespace {

/// Each process would run the entire job, and all would write the same output.
[[noreturn]] void reject_unconnected_processes(const LauncherInfo& launcher) {
  if (launcher.process_index == 0) {
    std::print(
        stderr,
        "millrace: the launcher started {} processes, but MPI_COMM_WORLD has size 1; to run "
        "one job, {}; to run an independent job in each process, set MILLRACE_STANDALONE=1\n",
        launcher.process_count, launcher.advice);
  } else {
    sleep(1);  // A launcher may kill all processes when one exits, before process 0 has printed.
  }
  std::_Exit(2);
}

}  // namespace

struct MpiEnvironment::Environment {
  /// The other threads only wait for files and pipes, and make no MPI calls.
  boost::mpi::environment mpi{boost::mpi::threading::funneled};
};

MpiEnvironment::MpiEnvironment() {
  reserve_standard_descriptors();
  detach_from_unrelated_launcher();
  const LauncherInfo launcher = read_launcher_info();
  if (is_slurm_step_without_mpi()) {
    if (launcher.process_count > 1) reject_unconnected_processes(launcher);
    unset_slurm_step_id();
  }
  has_launcher_ = is_started_by_launcher();
  const auto temporary_variables = configure_open_mpi(has_launcher_);
  environment_ = std::make_unique<Environment>();
  for (const char* name : temporary_variables) unsetenv(name);
  const boost::mpi::communicator world;
  if (launcher.process_count > 1 && world.size() == 1) {
    environment_.reset();
    reject_unconnected_processes(launcher);
  }
  disable_pmix_nagle_delay();
  // Only rank 0 reads standard input.
  if (world.rank() != 0 && is_srun_task()) discard_standard_input();
}

MpiEnvironment::~MpiEnvironment() = default;

}  // namespace millrace
