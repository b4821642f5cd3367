// A small input with edge cases for each built-in job and each example program.
#include "end_to_end/process.hpp"

namespace millrace::test {
namespace {

class ExampleTest : public RankCountTest {
 protected:
  static Result run_example(const std::string& name, std::string_view arguments) {
    return run_program(make_command(GetParam(), "examples/" + name, arguments));
  }
};

INSTANTIATE_TEST_SUITE_P(, ExampleTest, testing::Values(no_launcher, 3), format_rank_count);

TEST_P(ExampleTest, StopWordCount) {
  write_file("text.txt", "the mill-pond feeds  the\tmill\n\nThe 磨坊 和 河 磨坊\r\nof a mill");
  write_file("stop.txt", "the\nof a\n和\n");
  const auto* const counts = "The\t1\nfeeds\t1\nmill\t2\nmill-pond\t1\n河\t1\n磨坊\t2\n";
  EXPECT_TRUE(wrote(run_command("wordcount text.txt --stopwords stop.txt"), counts));
  EXPECT_TRUE(wrote(run_example("stopword_count", "text.txt --cache stop.txt#stopwords"), counts));
}

TEST_P(ExampleTest, FilterByFifteenDigitKeys) {
  // The second key has the low 32 bits of the first, and the third is its prefix.
  write_file("records.txt",
             "350000000000042_0900\t51.5\n350004294967338_0901\t51.6\n35000000000004_0902\t51.7\n"
             "77_0903\t51.8\n350000000000042_0859\t51.9\n");
  write_file("keys.txt", "device\n77\n350000000000042\n");
  EXPECT_TRUE(wrote(run_command("filter records.txt --keys keys.txt --column 1 --until _"),
                    "350000000000042_0900\t51.5\n77_0903\t51.8\n350000000000042_0859\t51.9\n"));
}

TEST_P(ExampleTest, JoinOfPastedTables) {
  write_file("login.txt",
             "uid sexid\u00A0 \u00A0logindate\n\n8\u00A0 \u00A0 2\u00A0 2024-03-01\n"
             "5\u00A0 \u00A0 1\u00A0 2024-03-02\n9\u00A0 \u00A0 1\u00A0 2024-03-03\n");
  write_file("user.txt", "uid\u00A0 uname\n\n5\u00A0 \u00A0 李雷\n8\u00A0 \u00A0 韩梅\n");
  write_file("sex.txt", "sexid\u00A0 sex\n\n1\u00A0 \u00A0 \u00A0男\n2\u00A0 \u00A0 \u00A0女\n");
  const auto* const joined =
      "uname\tsex\tlogindate\n韩梅\t女\t2024-03-01\n李雷\t男\t2024-03-02\n\t男\t2024-03-03\n";
  EXPECT_TRUE(wrote(run_command("join login.txt --with user.txt:uid --with sex.txt:sexid "
                                "--select uname,sex,logindate"),
                    joined));
  EXPECT_TRUE(
      wrote(run_example("join_logins", "login.txt --cache user.txt#users --cache sex.txt#sexes"),
            joined));
}

TEST_P(ExampleTest, IndexOfWordsWithDashes) {
  write_directory("docs",
                  {{"a.txt", "weir a-->b weir\n"}, {"b-1.txt", "-- weir"}, {"old/a.txt", "--\n"}});
  const auto* const index =
      "--\tb-1.txt-->1\told/a.txt-->1\na-->b\ta.txt-->1\nweir\ta.txt-->2\tb-1.txt-->1\n";
  EXPECT_TRUE(wrote(run_command("index docs"), index));
  EXPECT_TRUE(wrote(run_example("two_stage_index", "docs"), index));
}

TEST_P(ExampleTest, KmersOfReadsWhoseQualitiesLookLikeNames) {
  write_command_output("gzip", "reads.fq.gz", "@r1\nACGNACG\n+\n@@@@@@@\n@r2\nACGT\n+\n+@@@\n");
  EXPECT_TRUE(wrote(run_example("kmer_count", "reads.fq.gz -D k=3"), "ACG\t3\nCGT\t1\n"));
}

TEST_P(ExampleTest, TfIdf) {
  write_directory("docs", {{"a", "The weir.\n"}, {"b", "the"}});
  EXPECT_TRUE(wrote(run_example("tf_idf", "docs"),
                    "word\tfile\tweight\nthe\ta\t0\nthe\tb\t0\nweir\ta\t0.34657359027997264\n"));
}

}  // namespace
}  // namespace millrace::test
