// The exit status, error message and leftover files of a program that fails or is interrupted.
#include <sys/stat.h>

#include <csignal>
#include <fstream>

#include "end_to_end/process.hpp"

namespace millrace::test {
namespace {

using UsageErrorTest = RankCountTest;

INSTANTIATE_TEST_SUITE_P(, UsageErrorTest, testing::Values(no_launcher, 3), format_rank_count);

void expect_one_message(const Result& result, int status, std::string_view expected_text) {
  EXPECT_TRUE(failed(result, status, expected_text));
  EXPECT_TRUE(result.message.starts_with("millrace: ")) << result.message;
  EXPECT_EQ(std::ranges::count(result.message, '\n'), 1) << result.message;
}

TEST_P(UsageErrorTest, InvalidArgumentsExitWithStatus2) {
  expect_one_message(run_command(""), 2, "name a job");
  expect_one_message(run_command("count in"), 2, "there is no job 'count'");
  expect_one_message(run_command("wordcount in --what"), 2, "unknown option --what");
}

TEST_P(UsageErrorTest, MissingFileOrExistingOutputExitsWithStatus1) {
  write_file("in/a", "a\n");
  expect_one_message(run_command("wordcount absent -o out"), 1, "cannot read input absent");
  expect_one_message(run_command("wordcount in --cache absent -o out"), 1, "cannot open absent");
  expect_one_message(run_command("wordcount in -o in"), 1, "in exists");
  EXPECT_EQ(list_directory_names("."), Strings{"in"});
}

TEST_P(UsageErrorTest, InvalidLastRowSuppressesAllOutput) {
  std::string text = "k,v\n";
  for (int row = 0; row < 1000; ++row) text += "a,b\n";
  write_file("in", text + "a,b,c\n");
  write_file("keys", "a\n");
  expect_one_message(run_command("filter in --keys keys --column k -D millrace.split_bytes=100"), 1,
                     "in, line 1002: 3 fields");
}

class FailureTest : public InTempDirectory {
 protected:
  /// Starts faulty_job with one split for each file in `instructions`.
  static Process start_job(int rank_count, const Files& instructions) {
    fs::remove("busy");
    write_directory("in", instructions);
    return Process(
        make_command(rank_count, "tests/faulty_job", "in -o out -D millrace.read_bytes=16"));
  }

  /// Returns instructions that take longer than the test's timeout.
  static std::string make_slow_input() {
    std::string instructions;
    for (int line = 0; line < 50'000; ++line) instructions += "sleep\n";
    return instructions;
  }

  static Result signal_when_busy(Process&& process, int signal) {
    EXPECT_TRUE(wait_until([] { return fs::exists("busy"); }));
    process.send_signal(signal);
    return process.wait();
  }

  static void expect_no_leftover_files() {
    EXPECT_EQ(list_directory_names("."), (Strings{"busy", "in"}));
  }
};

TEST_F(FailureTest, ExceptionOnOneRankStopsABusyRank) {
  expect_one_message(
      start_job(2, {{"a", make_slow_input()}, {"b", "throw\n" + make_slow_input()}}).wait(), 1,
      "injected exception");
  expect_no_leftover_files();
}

TEST_F(FailureTest, ExceptionOnRankZeroTerminatesABlockedRank) {
  expect_one_message(start_job(2, {{"a", "throw"}, {"b", "hang"}}).wait(), 1, "injected exception");
  expect_no_leftover_files();
}

TEST_F(FailureTest, ExceptionsOnSeveralRanksTerminateABlockedRankZeroWithOneMessage) {
  expect_one_message(start_job(3, {{"a", "hang"}, {"b", "throw"}, {"c", "throw"}}).wait(), 1,
                     "injected exception");
  expect_no_leftover_files();
}

TEST_F(FailureTest, SignalLeavesNoFilesIfNoTaskFinished) {
  for (const int signal : {SIGTERM, SIGINT}) {
    expect_one_message(
        signal_when_busy(start_job(no_launcher, {{"a", make_slow_input()}}), signal), 1,
        signal == SIGINT ? "stopped by a signal" : "stopped; checkpointed no new tasks");
    expect_no_leftover_files();
  }
}

TEST_F(FailureTest, NextJobRemovesFilesLeftBySignalToMpirun) {
  EXPECT_NE(
      signal_when_busy(start_job(3, {{"a", make_slow_input()}, {"b", make_slow_input()}}), SIGTERM)
          .status,
      0);
  EXPECT_FALSE(fs::exists("out"));
  EXPECT_EQ(start_job(no_launcher, {{"a", "sleep"}}).wait().status, 0);
  EXPECT_EQ(list_directory_names("."), (Strings{"busy", "in", "out"}));
}

TEST_F(FailureTest, SignalTerminatesABlockedMapper) {
  EXPECT_NE(signal_when_busy(start_job(no_launcher, {{"a", "hang"}}), SIGTERM).status, 0);
  EXPECT_FALSE(fs::exists("out"));
}

TEST_F(FailureTest, SignalInterruptsABlockingRead) {
  ASSERT_EQ(mkfifo("pipe", 0600), 0);
  Process process(make_command(no_launcher, "millrace", "wordcount pipe -o out"));
  // Opening a pipe waits for its reader.
  const std::ofstream idle_writer("pipe");
  process.send_signal(SIGINT);
  expect_one_message(process.wait(), 1, "stopped by a signal");
  EXPECT_EQ(list_directory_names("."), Strings{"pipe"});
}

}  // namespace
}  // namespace millrace::test
