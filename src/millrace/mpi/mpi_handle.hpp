// Converts between MPI_Comm and Communicator::Handle, so that communicator.hpp need not include
// mpi.h.
#pragma once

#include <mpi.h>

#include "millrace/mpi/communicator.hpp"

namespace millrace {

/// Throws unless MPI is initialized and `communicator` is an intracommunicator.
Communicator::Handle to_handle(MPI_Comm communicator);
inline MPI_Comm from_handle(Communicator::Handle handle) {
  return MPI_Comm_f2c(handle.fortran_handle);
}

}  // namespace millrace
