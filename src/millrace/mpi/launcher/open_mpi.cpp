#include "millrace/mpi/launcher/open_mpi.hpp"

#include <mpi.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/trim.hpp>
#include <cstdlib>
#include <sstream>
#include <string>

#include "millrace/mpi/launcher/launch_environment.hpp"
#include "millrace/os/file.hpp"
#include "millrace/util/strings.hpp"

namespace millrace {
namespace {

bool is_on_one_node(bool has_launcher) {
  if (is_variable_set("OMPI_COMM_WORLD_SIZE"))
    return get_environment_variable("OMPI_COMM_WORLD_SIZE") ==
           get_environment_variable("OMPI_COMM_WORLD_LOCAL_SIZE");
  return !has_launcher || get_environment_variable("SLURM_STEP_NUM_NODES") == "1";
}

bool is_transport_configured() {
  if (std::ranges::any_of(std::array{"OMPI_MCA_pml", "OMPI_MCA_mtl", "OMPI_MCA_btl",
                                     "OMPI_MCA_mca_base_param_files", "OPAL_PREFIX",
                                     "OMPI_MCA_mca_base_envar_file_prefix"},
                          is_variable_set))
    return true;
  const std::array<std::string, 2> files{
      get_environment_variable("HOME") + "/.openmpi/mca-params.conf",
      MILLRACE_MPI_SYSCONFDIR "/openmpi-mca-params.conf"};
  return std::ranges::any_of(files, [](const std::string& path) {
    return access(path.c_str(), R_OK) == 0 && !permits_ob1_pml(File::open(path).read_all());
  });
}

void set_default_parameters(bool has_launcher) {
  // Probing for network fabrics takes 0.2 s, and one node needs none.
  if (is_on_one_node(has_launcher) && !is_transport_configured()) {
    setenv("OMPI_MCA_pml", "ob1", 0);
    // A singleton does not need a listening network port.
    if (!has_launcher) setenv("OMPI_MCA_btl", "self", 0);
    // Version 5 would still try TCP, and warn about interfaces that it cannot pair.
    if constexpr (OMPI_MAJOR_VERSION >= 5) setenv("OMPI_MCA_btl", "self,sm", 0);
  }
  if (!has_launcher) setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
  // A failed job prints one error message, which Open MPI's abort notice would obscure.
  setenv("OMPI_MCA_orte_execute_quiet", "1", 0);
}

/// Configures MPI_Init for a process without a launcher. Returns the names of the variables that it
/// set, which child processes must not inherit.
std::vector<const char*> set_singleton_variables() {
  std::vector<const char*> names;
  const auto set_variable = [&](const char* name, const char* value) {
    setenv(name, value, 0);
    names.push_back(name);
  };
  // Discovering the hardware topology and loading hwloc's plug-ins takes 20 ms.
  if (!is_variable_set("HWLOC_COMPONENTS") && !is_variable_set("HWLOC_PLUGINS_PATH")) {
    set_variable("HWLOC_COMPONENTS", "no_os,stop");
    set_variable("HWLOC_PLUGINS_PATH", "/dev/null");
  }
  // All of a user's isolated singletons would share one session directory, which each removes on
  // exit while others are creating it. A single rank stores nothing there.
  if (get_environment_variable("OMPI_MCA_ess_singleton_isolated") == "1" &&
      !is_variable_set("OMPI_MCA_orte_create_session_dirs")) {
    set_variable("OMPI_MCA_orte_create_session_dirs", "0");
    // This component needs the directory. The variable is read at the first MPI_File_open.
    setenv("OMPI_MCA_sharedfp", "^sm", 0);
  }
  return names;
}

}  // namespace

std::vector<const char*> configure_open_mpi(bool has_launcher) {
  set_default_parameters(has_launcher);
  return has_launcher ? std::vector<const char*>() : set_singleton_variables();
}

// PMIx does not expose its socket. It is one of the first descriptors, and its peer port is known.
void disable_pmix_nagle_delay() {
  const std::string uri = get_environment_variable("PMIX_SERVER_URI2");
  const auto port = parse_number<std::uint16_t>(uri.substr(uri.rfind(':') + 1));
  for (int descriptor = 3; port && descriptor < 64; ++descriptor) {
    sockaddr_in peer{};
    socklen_t size = sizeof peer;
    const int enabled = 1;
    if (getpeername(descriptor, reinterpret_cast<sockaddr*>(&peer), &size) == 0 &&
        peer.sin_family == AF_INET && peer.sin_port == htons(*port))
      setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &enabled, sizeof enabled);
  }
}

bool permits_ob1_pml(std::string_view parameter_file) {
  std::istringstream lines{std::string(parameter_file)};
  for (std::string line; std::getline(lines, line);) {
    const std::size_t equals = line.find('=');
    const std::string name = boost::trim_copy(line.substr(0, equals));
    if (name != "pml" && name != "mtl" && name != "btl") continue;
    const std::string value = boost::trim_copy(line.substr(equals + 1));
    const char* const required_component = name == "btl" ? "sm" : "ob1";
    if (!value.starts_with('^') || value.find(required_component) != std::string::npos)
      return false;
  }
  return true;
}

}  // namespace millrace
