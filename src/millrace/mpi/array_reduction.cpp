#include "millrace/mpi/array_reduction.hpp"

#include <algorithm>
#include <boost/mpi/exception.hpp>

#include "millrace/mpi/mpi_handle.hpp"

namespace millrace {

void all_reduce_array(Communicator& communicator, std::span<std::uint64_t> values,
                      ArrayReduction reduction) {
  constexpr std::size_t max_count_per_call = 1_MiB / sizeof(std::uint64_t);
  communicator.barrier();
  while (!values.empty()) {
    const std::size_t count = std::min(values.size(), max_count_per_call);
    BOOST_MPI_CHECK_RESULT(MPI_Allreduce,
                           (MPI_IN_PLACE, values.data(), static_cast<int>(count), MPI_UINT64_T,
                            reduction == ArrayReduction::sum ? MPI_SUM : MPI_BOR,
                            from_handle(communicator.get_native_handle())));
    values = values.subspan(count);
  }
}

}  // namespace millrace
