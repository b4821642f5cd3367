#include "millrace/mpi/mpi_handle.hpp"

#include <boost/mpi/environment.hpp>

#include "millrace/util/error.hpp"

namespace millrace {

Communicator::Handle to_handle(MPI_Comm communicator) {
  if (!boost::mpi::environment::initialized() || boost::mpi::environment::finalized())
    throw Error("a job can run only between MPI_Init and MPI_Finalize");
  if (communicator == MPI_COMM_NULL) throw Error("a job cannot run on MPI_COMM_NULL");
  int is_intercommunicator = 0;
  MPI_Comm_test_inter(communicator, &is_intercommunicator);
  if (is_intercommunicator != 0) throw Error("a job cannot run on an intercommunicator");
  return {MPI_Comm_c2f(communicator)};
}

}  // namespace millrace
