// The API for external tasks: each_partition(), write_parts(), sorter() and ship().
#include "support/support.hpp"

namespace millrace::test {
namespace {

using Tasks = InTempDirectory;

TEST_F(Tasks, EveryPartitionIsReducedOnceEvenIfEmptyOrPartlyRead) {
  const auto list_first_two = [](Job& job) {
    job.lines()
        .map<std::string_view, std::uint64_t>(
            [](const Line& line, auto& emit) { emit(line.text(), line.offset()); })
        .partition_by(6, [](std::string_view key) { return key[0] - '0'; })
        .each_partition([](auto& pairs, RowWriter& out) {
          out.field(pairs.partition());
          for (int i = 0; i < 2 && !pairs.done(); ++i, pairs.advance())
            out.field(pairs.key(), '@', pairs.value());
        })
        .write();
  };
  write_file("in", "4b\n1a\n4a\n1a\n4c\n3a\n");
  ASSERT_EQ(run_job({"in"}, list_first_two).status, 0);
  EXPECT_EQ(read_parts("out"),
            (Strings{"0\n", "1\t1a@3\t1a@9\n", "2\n", "3\t3a@15\n", "4\t4a@6\t4b@0\n", "5\n"}));
  write_file("in", "");
  EXPECT_TRUE(wrote(run_job({"in"}, list_first_two), "0\n1\n2\n3\n4\n5\n"));
}

TEST_F(Tasks, APartCanBeRestartedOrOmitted) {
  const Result result = run_job({"/dev/null"}, [](Job& job) {
    const auto tasks = job.source(std::vector{0, 1, 2}, [](int task, auto& emit) { emit(task); });
    job.write_parts(tasks.map([&](int task, RowWriter& out) {
      out(std::string(1 << 20, 'x'));
      job.restart_part();
      if (task != 1) out(task);
    }),
                    3, {.keeps_empty_parts = false, .has_success_marker = false});
  });
  ASSERT_EQ(result.status, 0) << result.message;
  EXPECT_EQ(list_directory_names("out"), (Strings{"_report.json", "part-00000", "part-00002"}));
  EXPECT_EQ(read_parts("out"), (Strings{"0\n", "2\n"}));
}

TEST_F(Tasks, ASorterIsStableWhenItSpills) {
  const Strings tiny{"-D", "millrace.table_bytes=4096", "-D", "millrace.run_bytes=4096"};
  const Result result = run_job(Strings{"/dev/null"} + tiny, [](Job& job) {
    job.source(std::vector{0},
               [&](int, auto& emit) {
                 auto sorter = job.sorter<int, int>();
                 for (int i = 0; i < 3000; ++i) sorter.add(2 - i % 3, i);
                 for (auto pairs = std::move(sorter).finish(); !pairs.done(); pairs.advance())
                   emit(pairs.value());
               })
        .write();
  });
  std::string expected;
  for (const int first : {2, 1, 0})
    for (int i = first; i < 3000; i += 3) expected += std::to_string(i) + '\n';
  EXPECT_TRUE(wrote(result, expected));
}

TEST_F(Tasks, ShippedFilesExistUntilTheJobEnds) {
  write_file("tree/deep/a", "A");
  write_file("b", "B");
  std::string directory;
  const Result result = run_job({"b"}, [&](Job& job) {
    directory = job.ship({{"tree", "t"}, {"b", "bin/b"}});
    EXPECT_EQ(read_file(directory + "/t/deep/a") + read_file(directory + "/bin/b"), "AB");
  });
  EXPECT_EQ(result.status, 0) << result.message;
  EXPECT_FALSE(std::filesystem::exists(directory));
  const auto ship_as = [](const std::string& name) {
    return run_job({"b"}, [&](Job& job) { job.ship({{"tree", "t"}, {"b", name}}); });
  };
  EXPECT_TRUE(failed(ship_as("../b"), 1, "b cannot be named '../b'"));
  EXPECT_TRUE(failed(ship_as("t/b"), 1, "two shipped files are named 't/b'"));
}

}  // namespace
}  // namespace millrace::test
