// Options, parameters, counters and side files.
#include "support/support.hpp"

namespace millrace::test {
namespace {

class Settings : public InTempDirectory {
 protected:
  Settings() { write_file("in", "a b\nc\n\nd e f\n"); }
};

TEST_F(Settings, ParametersHaveTypesAndDefaults) {
  const Strings arguments{"in", "-D",    "n=1", "-D",      "n=-7", "-Dtext=a=[b,c]",
                          "-D", "x=2.5", "-D",  "on=true", "-D",   "none="};
  const Result result = run_job(arguments, [](Job& job) {
    EXPECT_EQ(job.param<int>("n"), -7);
    EXPECT_EQ(job.param<std::string>("text"), "a=[b,c]");
    EXPECT_EQ(job.param<std::string>("none"), "");
    EXPECT_EQ(job.param("x", 0.0), 2.5);
    EXPECT_TRUE(job.param<bool>("on"));
    EXPECT_EQ(job.param("absent", 4), 4);
  });
  EXPECT_TRUE(wrote(result, ""));
}

TEST_F(Settings, InvalidParametersAreUsageErrors) {
  const auto body = [](Job& job) { job.param<unsigned>("n"); };
  const std::map<std::string, std::string> messages{
      {"m=1", "this job needs -D n=VALUE"},
      {"n=-1", "-D n must be a non-negative integer, not '-1'"},
      {"n", "-D takes NAME=VALUE"},
      {"millrace.unknown=1", "there is no setting millrace.unknown"},
      {"millrace.read_bytes=0", "must be from 1 to"}};
  for (const auto& [parameter, message] : messages)
    EXPECT_TRUE(failed(run_job({"in", "-D", parameter}, body), 2, message));
}

TEST_F(Settings, CountersAreSummedOverRanks) {
  const Result result = run_job({"in", "-D", "millrace.split_bytes=2"}, [](Job& job) {
    Counter& words = job.counter("text", "words");
    job.lines().map([&](const Line& line, auto&) { words += line.words().size(); }).write({"h"});
    EXPECT_EQ(job.total(words), 6U);
    if (is_last_rank()) job.counter("only", "here") += std::uint64_t{1} << 40;
  });
  EXPECT_TRUE(wrote(result, "h\n"));
  EXPECT_EQ(reported("text", "words"), 6);
  EXPECT_EQ(reported("only", "here"), std::int64_t{1} << 40);
  EXPECT_EQ(reported("input", "files"), 1);
  EXPECT_EQ(reported("input", "lines"), 4);
  EXPECT_EQ(reported("input", "bytes"), 13);
  EXPECT_EQ(reported("output", "bytes"), 2);
}

TEST_F(Settings, AnyRankMayOpenASideFile) {
  write_file("side", "0123456789ABC");
  const auto body = [](Job& job) {
    job.lines()
        .map([&](const Line& line, auto& emit) {
          std::string byte(1, '\0');
          job.side_file(job.param<std::string>("side")).read_at(line.offset(), byte);
          emit(byte);
        })
        .write();
  };
  const Strings arguments{"in", "-D", "millrace.split_bytes=2", "-D"};
  EXPECT_TRUE(wrote(run_job(arguments + Strings{"side=side"}, body), "0\n4\n6\n7\n"));
  EXPECT_TRUE(failed(run_job(arguments + Strings{"side=absent"}, body), 1, "cannot open absent"));
}

Command make_command_with_options(std::function<void(Job&)> body) {
  return {.name = "custom",
          .summary = "",
          .example = "",
          .options = {{"--must", "X", "", Option::required},
                      {"--many", "X", "", Option::repeatable},
                      {"--flag", "", ""}},
          .body = std::move(body)};
}

TEST_F(Settings, CustomOptionsKeepTheirOrderAndText) {
  write_file("--odd", "");
  const Strings arguments{"--many", "[a,b]",  "in", "--flag", "--must=a b", "--many",
                          "-5",     "--many", "",   "--",     "--odd"};
  const Result result =
      run_job(arguments, make_command_with_options([](Job& job) {
                EXPECT_EQ(job.arguments().inputs, (Strings{"in", "--odd"}));
                EXPECT_EQ(job.arguments().values("--many"), (Strings{"[a,b]", "-5", ""}));
                EXPECT_EQ(job.arguments().value("--must"), "a b");
                EXPECT_TRUE(job.arguments().has("--flag"));
              }));
  EXPECT_TRUE(wrote(result, ""));
}

TEST_F(Settings, ATableOptionIsValidatedOnlyIfTheJobReadsATable) {
  Command command{"", "", "", {{"--decimal", "DIGITS", ""}}, copy_lines};
  EXPECT_EQ(run_job({"in", "--decimal", "3"}, command).message, "");
  command.body = [](Job& job) { job.rows({"1"}).for_each([](const Row&) {}); };
  EXPECT_TRUE(failed(run_job({"in", "--decimal", "3"}, command), 2, "must be point or comma"));
}

TEST_F(Settings, AnInvalidCommandLineIsAUsageError) {
  const std::map<Strings, std::string> messages{
      {{"in"}, "--must is required"},
      {{"in", "--must"}, "--must"},
      {{"--must", "x"}, "an input is required"},
      {{"in", "--must", "x", "--must", "y"}, "--must"},
      {{"in", "--must", "x", "--flag=no"}, "flag"},
      {{"in", "--must", "x", "--what"}, "unknown option --what"}};
  for (const auto& [arguments, message] : messages)
    EXPECT_TRUE(failed(run_job(arguments, make_command_with_options(copy_lines)), 2, message));
}

}  // namespace
}  // namespace millrace::test
