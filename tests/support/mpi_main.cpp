// The main() of the tests that run under mpirun. Rank 0 alone prints, and reports for all.
#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>

#include "millrace/mpi/environment.hpp"
#include "support/ranks.hpp"

namespace millrace::test {
namespace {

/// Reports the failures of other ranks on rank 0, once for each distinct message.
class FailureCollector : public testing::EmptyTestEventListener {
  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (result.failed()) failures_ << result;
  }

  void OnTestEnd(const testing::TestInfo& /*test*/) override {
    const Strings all_failures = all_gather_strings(failures_.str());
    for (auto rank_failures = all_failures.begin() + 1;
         get_test_rank() == 0 && rank_failures != all_failures.end(); ++rank_failures) {
      if (!rank_failures->empty() &&
          std::find(all_failures.begin(), rank_failures, *rank_failures) == rank_failures)
        ADD_FAILURE() << "on rank " << rank_failures - all_failures.begin() << ":\n"
                      << *rank_failures;
    }
    failures_.str("");
  }

  std::ostringstream failures_;
};

}  // namespace
}  // namespace millrace::test

int main(int argc, char** argv) {
  const millrace::MpiEnvironment environment;
  testing::InitGoogleTest(&argc, argv);
  testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
  const bool is_root = millrace::test::get_test_rank() == 0;
  if (!is_root) delete listeners.Release(listeners.default_result_printer());
  listeners.Append(new millrace::test::FailureCollector);
  const int status = RUN_ALL_TESTS();
  // A failing status on another rank would have mpirun end rank 0 before it has printed.
  return is_root ? status : 0;
}
