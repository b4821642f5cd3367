#include "support/ranks.hpp"

#include <gtest/gtest.h>
#include <mpi.h>

namespace millrace::test {
namespace {

bool has_mpi() {
  int is_started = 0;
  MPI_Initialized(&is_started);
  return is_started != 0;
}

void wait_for_all() {
  if (has_mpi()) MPI_Barrier(MPI_COMM_WORLD);
}

}  // namespace

int get_test_rank() {
  int rank = 0;
  if (has_mpi()) MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

int rank_count() {
  int count = 1;
  if (has_mpi()) MPI_Comm_size(MPI_COMM_WORLD, &count);
  return count;
}

Strings all_gather_strings(const std::string& text) {
  if (!has_mpi()) return {text};
  Strings texts;
  for (int rank = 0; rank < rank_count(); ++rank) {
    std::string& copy = texts.emplace_back(text);
    int size = static_cast<int>(text.size());
    MPI_Bcast(&size, 1, MPI_INT, rank, MPI_COMM_WORLD);
    copy.resize(static_cast<std::size_t>(size));
    MPI_Bcast(copy.data(), size, MPI_CHAR, rank, MPI_COMM_WORLD);
  }
  return texts;
}

void run_on_root(const std::function<void()>& work) {
  wait_for_all();
  try {
    if (get_test_rank() == 0) work();
  } catch (const std::exception& error) {
    ADD_FAILURE() << error.what();
  }
  wait_for_all();
}

}  // namespace millrace::test
