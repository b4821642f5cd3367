// Tests the operators that handle data larger than memory.
#include "support/support.hpp"

namespace millrace::test {
namespace {

using Spill = InTempDirectory;

TEST_F(Spill, SpoolOfTwoInputsCanBeIteratedTwice) {
  for_each_seed(6, [](Random& random) {
    const Files first = random.corpus();
    const Files second = random.corpus();
    write_directory("first", first);
    write_directory("second", second);
    std::string all_lines;
    for (const Files* files : {&second, &first})
      for (const model::Line& line : model::lines(*files)) all_lines += line.text + '\n';

    const auto body = [](Job& job) {
      auto spool = job.spool<std::string_view>();
      job.open_input({"second"})
          .lines()
          .followed_by(job.lines())
          .map<int, std::string_view>([](const Line& line, auto& emit) {
            for (const int key : {1, 2}) emit(key, line.text());
          })
          .group([&](int, Values<std::string_view>& lines, RowWriter& out) {
            spool.clear();
            for (const std::string_view line : lines) spool.add(line);
            for (int i = 0; i < 2; ++i) spool.for_each([&](auto line) { out.line(line); });
          })
          .write();
    };
    EXPECT_TRUE(wrote(run_job(Strings{"first"} + random.generate_tiny_size_options(), body),
                      all_lines + all_lines + all_lines + all_lines));
  });
}

TEST_F(Spill, SplitThatOverflowsItsTableEmitsEachKeyOnce) {
  write_file("in", "one line\n");
  constexpr int keys = 9000;
  const auto make_key = [](int i) { return std::format("{:04}{}", i, std::string(2000, 'k')); };
  const auto body = [&](Job& job) {
    job.lines()
        .map<std::string, int>([&](const Line&, auto& emit) {
          for (int i = 2 * keys; i-- > 0;) emit(make_key(i % keys), i);
        })
        .reduce_per_split(std::plus{})
        .map([](const Split&, const std::string& key, int sum, auto& emit) {
          emit(key.substr(0, 4), sum);
        })
        .write();
  };
  std::string expected;
  for (int i = 0; i < keys; ++i) expected += std::format("{:04}\t{}\n", i, 2 * i + keys);
  EXPECT_TRUE(wrote(run_job({"in", "--memory", "16M"}, body), expected));
}

TEST_F(Spill, RejectsAnInvalidBudgetOrScratchDirectory) {
  write_file("in", "a\n");
  EXPECT_TRUE(failed(run_job({"in", "--memory", "64"}, count_words), 2, "at least 16.0 MiB"));
  EXPECT_TRUE(failed(run_job({"in", "--memory", "lots"}, count_words), 2, "such as 64M"));
  EXPECT_TRUE(
      failed(run_job({"in", "--scratch", "gone"}, count_words), 1, "scratch directory gone"));
}

}  // namespace
}  // namespace millrace::test
