// Start-up settings that are specific to Open MPI and its launcher.
#pragma once

#include <string_view>
#include <vector>

namespace millrace {

/// Before MPI_Init: sets MCA parameters that shorten start-up, unless the user or the site has set
/// them. Returns the variables to unset after MPI_Init, which child processes must not inherit.
std::vector<const char*> configure_open_mpi(bool has_launcher);

/// After MPI_Init: sets TCP_NODELAY on the PMIx connection to the launcher. PMIx leaves Nagle's
/// algorithm enabled, which delays MPI_Finalize by 40 ms.
void disable_pmix_nagle_delay();

/// Whether an MCA parameter file permits `ob1` over shared memory: it sets none of `pml`, `mtl` and
/// `btl`, or only excludes other components.
bool permits_ob1_pml(std::string_view parameter_file);

}  // namespace millrace
