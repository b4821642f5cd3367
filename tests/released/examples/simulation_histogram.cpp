// A job inside an MPI program: a small simulation prints histograms of its particles as it runs.
//
//   mpirun simulation_histogram
#include <mpi.h>

#include <cstdint>
#include <iostream>
#include <millrace/embed.hpp>
#include <vector>

namespace mr = millrace;

namespace {

constexpr int particle_count = 10'000;
constexpr int bin_count = 10;

/// Collective: (bin, count) for the particles of all ranks, which are not copied.
auto histogram(MPI_Comm ranks, const std::vector<double>& positions) {
  return mr::run_on(ranks, [&](mr::Job& job) {
    return job.local(positions)
        .map<int, std::uint64_t>(
            [](double position, auto& emit) { emit(static_cast<int>(position * bin_count), 1); })
        .reduce(std::plus{})
        .collect();
  });
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  std::vector<double> positions;
  for (int i = rank; i < particle_count; i += ranks)
    positions.push_back((i + 0.5) / particle_count);
  for (int step = 1; step <= 30; ++step) {
    for (double& position : positions) position = 3.9 * position * (1 - position);
    if (step % 10 != 0) continue;
    for (const auto& [bin, count] : histogram(MPI_COMM_WORLD, positions))
      if (rank == 0) std::cout << step << '\t' << bin << '\t' << count << '\n';
  }
  MPI_Finalize();
}
