#include "millrace/os/subprocess.hpp"

#include <sys/resource.h>

#include "support/support.hpp"

namespace millrace::test {
namespace {

TEST(ChildProcess, FailsToStartIfADescriptorCannotBeDuplicated) {
  rlimit original_limit{};
  getrlimit(RLIMIT_NOFILE, &original_limit);
  rlimit two_free_descriptors = original_limit;
  two_free_descriptors.rlim_cur = static_cast<rlim_t>(Pipe()[Pipe::write_end]) + 1;
  setrlimit(RLIMIT_NOFILE, &two_free_descriptors);
  const std::string message = get_error_message([] {
    const Process child({.program = "/bin/true", .arguments = {"true"}, .descriptors = {2, 2, 2}});
  });
  setrlimit(RLIMIT_NOFILE, &original_limit);
  EXPECT_EQ(message, "cannot run true: Too many open files");
}

}  // namespace
}  // namespace millrace::test
