// The `millrace` command's standard streams and launch modes.
#include <csignal>

#include "end_to_end/process.hpp"

namespace millrace::test {
namespace {

using StreamsTest = RankCountTest;
using ProgramTest = InTempDirectory;

INSTANTIATE_TEST_SUITE_P(, StreamsTest, testing::Values(no_launcher, 2), format_rank_count);

TEST_P(StreamsTest, StandardOutputHasTheResultInOrderAndNothingElse) {
  Random random(1);
  const Files files{{"a", random.text(random.vocabulary(3000), 3000)}};
  write_directory("in", files);
  const Result result =
      run_command("wordcount in -D millrace.split_bytes=5000 -D millrace.round_bytes=999");
  EXPECT_TRUE(wrote(result, model::rows(model::word_counts(files))));
  EXPECT_TRUE(result.message.starts_with("millrace: done in ")) << result.message;
  EXPECT_TRUE(contains(result.message, std::format("lines {}", model::lines(files).size())));
}

TEST_P(StreamsTest, FailTheJobWhenStandardOutputIsFullOrClosed) {
  write_file("in", std::string(1'000'000, '\n'));
  const Strings sort = make_command(GetParam(), "millrace", "sort in --quiet --output -");
  EXPECT_TRUE(failed(run_program(Strings{"sh", "-c", "exec \"$@\" >/dev/full", "sh"} + sort), 1,
                     "cannot write standard output: No space left"));
  const Result truncated =
      run_program(Strings{"bash", "-o", "pipefail", "-c", "\"$@\" | head -n 1", "sh"} + sort);
  EXPECT_EQ(truncated.output, "\n");
  EXPECT_EQ(truncated.status, GetParam() == no_launcher ? 128 + SIGPIPE : 1) << truncated.message;
}

TEST_P(StreamsTest, ShareAFileOffsetWithAdjacentCommands) {
  write_file("in", "b\na\n");
  const Strings shell{"sh", "-c", "echo before; \"$@\"; echo after", "sh"};
  EXPECT_TRUE(wrote(run_program(shell + make_command(GetParam(), "millrace", "sort in")),
                    "before\na\nb\nafter\n"));
}

TEST_P(StreamsTest, AreSilentForAQuietJobWithAnOutput) {
  write_file("in", "b a\n");
  const Result result = run_command("wordcount in -o out --quiet");
  EXPECT_TRUE(wrote(result, ""));
  EXPECT_EQ(result.message, "");
  EXPECT_EQ(read_output("out"), "a\t1\nb\t1\n");
}

TEST_P(StreamsTest, StandardInputCanBeCombinedWithFiles) {
  write_file("piped", "k,v\na,1\nb,2");
  write_file("file", "k,v\nb,3\n");
  write_file("keys", "b\n");
  const Strings command =
      make_command(GetParam(), "millrace", "filter - file --keys keys --column k");
  EXPECT_TRUE(wrote(run_program(command, "piped"), "k,v\nb,2\nb,3\n"));
}

TEST_P(StreamsTest, ContainOneWarningWhenNothingMatches) {
  write_file("in", "007_a\tx\n");
  write_file("keys", "7\n");
  const Result filtered = run_command("filter in --keys keys --until _ --quiet");
  EXPECT_TRUE(wrote(filtered, ""));
  EXPECT_EQ(filtered.message,
            "millrace: warning: no row matches keys; keys in the input: '007'; keys there: '7'\n");
  const Result joined = run_command("join in --with keys:2 --inner --quiet");
  EXPECT_TRUE(wrote(joined, ""));
  EXPECT_EQ(joined.message,
            "millrace: warning: no row matches keys; keys in the input: 'x'; keys there: '7'\n");
}

TEST_P(StreamsTest, ContainTheHelpOnce) {
  for (const auto* arguments : {"--help", "join --help"}) {
    const Result help = run_command(arguments);
    EXPECT_EQ(help.status, 0);
    EXPECT_TRUE(contains(help.output, "INPUT..."));
    EXPECT_EQ(help.output.find("INPUT..."), help.output.rfind("INPUT..."));
    EXPECT_TRUE(contains(help.output, "Join each row"));
  }
}

TEST_F(ProgramTest, CountsWordsInALineOf100Megabytes) {
  const std::string long_word(48_MiB, 'w');
  std::string line = long_word;
  for (int i = 0; i < 500'000; ++i) line += ' ' + std::string(99, 'x');
  write_file("in", "a\n" + line + "\na");
  EXPECT_TRUE(wrote(run_millrace(2, "wordcount in -o out"), ""));
  EXPECT_TRUE(same_text(read_output("out"),
                        "a\t2\n" + long_word + "\t1\n" + std::string(99, 'x') + "\t500000\n"));
}

TEST_F(ProgramTest, PrintsTheResultLastUnderALauncherThatMixesStreams) {
  write_file("in", "a\n");
  const Strings shell{"sh", "-c", "PRTE_LAUNCHED=1 \"$@\" 2>&1 | cat", "sh"};
  const Result result = run_program(shell + make_command(no_launcher, "millrace", "wordcount in"));
  EXPECT_TRUE(result.output.starts_with("millrace: done in ")) << result.output;
  EXPECT_TRUE(result.output.ends_with("\na\t1\n")) << result.output;
}

TEST_F(ProgramTest, LetsMpirunTagOutputOrAWrapperRedirectIt) {
  write_file("in", "a\n");
  const Strings job = make_command(no_launcher, "millrace", "sort in --quiet");
  const Strings mpirun{MILLRACE_MPIEXEC, "-n", "1"};
  const std::string tagged = run_program(mpirun + Strings{"--tag-output"} + job).output;
  EXPECT_TRUE(tagged.starts_with('[') && tagged.ends_with("a\n")) << tagged;
  const Result redirected =
      run_program(mpirun + Strings{"sh", "-c", "exec \"$@\" >&2", "sh"} + job);
  EXPECT_EQ(redirected.output, "");
  EXPECT_EQ(redirected.message, "a\n");
}

TEST_F(ProgramTest, LoadsNoLibraryFromTheCurrentDirectory) {
  write_file("libc.so.6", "a\n");
  EXPECT_TRUE(wrote(run_millrace(no_launcher, "wordcount libc.so.6"), "a\t1\n"));
}

TEST_F(ProgramTest, RunsFromTheSbatchScript) {
  write_file("my text", "b a\n");
  const Strings script{"env", "MILLRACE=" + get_program_path("millrace"), "bash",
                       MILLRACE_SOURCE_DIR "/slurm/millrace.sbatch"s};
  EXPECT_TRUE(wrote(run_program(script + Strings{"wordcount", "my text"}), "a\t1\nb\t1\n"));
  EXPECT_TRUE(
      wrote(run_program(script + Strings{get_program_path("examples/two_stage_index"), "my text"}),
            "a\tmy text-->1\nb\tmy text-->1\n"));
  EXPECT_TRUE(failed(run_program(script + Strings{"wordcount", "absent"}), 1, "absent"));
  EXPECT_TRUE(failed(run_program(script), 2, "usage: sbatch"));
}

}  // namespace
}  // namespace millrace::test
