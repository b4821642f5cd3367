// Collectives for tests, independent of the code under test. A program that has not initialized MPI
// has one rank.
#pragma once

#include <functional>
#include <string>

#include "support/strings.hpp"

namespace millrace::test {

int get_test_rank();
int rank_count();
inline bool is_last_rank() { return get_test_rank() == rank_count() - 1; }

/// Collective: every rank's `text`, in rank order, on all ranks.
Strings all_gather_strings(const std::string& text);

/// Collective: runs `work` on rank 0 while the others wait.
void run_on_root(const std::function<void()>& work);

}  // namespace millrace::test
