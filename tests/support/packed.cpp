#include "support/packed.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>

#include "millrace/os/file.hpp"
#include "support/files.hpp"
#include "support/ranks.hpp"

namespace millrace::test {

std::string pipe_through_command(const std::string& command, std::string_view input) {
  const File in = File::in_memory();
  const File out = File::in_memory();
  const auto get_proc_path = [](const File& file) {
    return "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(file.descriptor());
  };
  in.write(input);
  const std::string line = "(" + command + ") <" + get_proc_path(in) + " >" + get_proc_path(out);
  EXPECT_EQ(std::system(line.c_str()), 0) << command;
  return out.read_all();
}

void write_command_output(const std::string& command, const std::string& path,
                          std::string_view input) {
  write_file(path, get_test_rank() == 0 ? pipe_through_command(command, input) : "");
}

}  // namespace millrace::test
