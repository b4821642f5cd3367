// Tests that a commit is atomic, and which paths it may replace.
#include <fstream>

#include "support/support.hpp"

namespace millrace::test {
namespace {

class Commit : public InTempDirectory {
 protected:
  Commit() { write_file("in/a", "b a\n"); }

  static constexpr std::string_view copied_rows = "b a\n";
  static constexpr std::string_view counted_rows = "a\t1\nb\t1\n";
};

void write_and_fail(Job& job) {
  count_words(job);
  if (is_last_rank()) throw Error("injected failure");
}

TEST_F(Commit, IsInvisibleUntilTheJobEnds) {
  for (const std::string path : {"out", "out.txt", "new/parent/out/"}) {
    const Result result = run_job({"in", "-o", path}, [&](Job& job) {
      copy_lines(job);
      EXPECT_FALSE(fs::exists(path));
    });
    EXPECT_TRUE(wrote(result, copied_rows));
  }
  EXPECT_EQ(list_directory_names("."), (Strings{"in", "new", "out", "out.txt"}));
}

TEST_F(Commit, LeavesNothingAfterAFailure) {
  for (const auto* path : {"out", "out.txt"}) {
    EXPECT_TRUE(failed(run_job({"in", "-o", path}, write_and_fail), 1, "injected failure"));
    EXPECT_EQ(list_directory_names("."), Strings{"in"});
  }
}

TEST_F(Commit, ReplacesAnOutputOnlyWithOverwriteAndOnSuccess) {
  for (const std::string path : {"out", "out.txt"}) {
    const Strings overwrite{"in", "-o", path, "--overwrite"};
    EXPECT_TRUE(wrote(run_job(overwrite, copy_lines), copied_rows));
    EXPECT_TRUE(failed(run_job({"in", "-o", path}, count_words), 1, path + " exists"));
    EXPECT_TRUE(failed(run_job(overwrite, write_and_fail), 1, "injected failure"));
    EXPECT_EQ(read_output(path), copied_rows);
    EXPECT_TRUE(wrote(run_job(overwrite, count_words), counted_rows));
  }
  EXPECT_EQ(list_directory_names("."), (Strings{"in", "out", "out.txt"}));
}

TEST_F(Commit, RemovesAllPartsOfTheReplacedOutput) {
  EXPECT_TRUE(wrote(run_job({"in", "--parts", "3"}, count_words), counted_rows));
  EXPECT_TRUE(
      wrote(run_job({"in", "-o", "out", "--overwrite", "--parts", "1"}, copy_lines), copied_rows));
  EXPECT_EQ(list_directory_names("out"), (Strings{"_SUCCESS", "_report.json", "part-00000"}));
}

TEST_F(Commit, OverwritesOnlyAPreviousOutput) {
  write_directory("notes", {{"_SUCCESS", ""}, {"thesis.tex", "original"}});
  write_directory("unfinished", {{"part-00000", "original"}});
  write_file("plain", "original");
  write_file("directory.txt/a", "original");
  for (const auto* path : {"notes", "unfinished", "plain", "directory.txt", "."}) {
    EXPECT_TRUE(
        failed(run_job({"in", "-o", path, "--overwrite"}, copy_lines), 1, "not an earlier result"));
  }
  for (const auto* path : {"notes/thesis.tex", "unfinished/part-00000", "plain", "directory.txt/a"})
    EXPECT_EQ(read_file(path), "original");
}

TEST_F(Commit, NeverOverwritesWhatTheJobReads) {
  write_file("data.txt", "original\n");
  write_directory("r", {{"part-00000", "original\n"}, {"_SUCCESS", ""}});
  run_on_root([] { fs::create_symlink("data.txt", "link"); });
  const auto expect_rejection = [](const Strings& arguments,
                                   const std::function<void(Job&)>& body) {
    EXPECT_TRUE(failed(run_job(arguments + Strings{"--overwrite"}, body), 1, "the job reads"));
  };
  expect_rejection({"data.txt", "-o", "./data.txt"}, count_words);
  expect_rejection({"link", "-o", "data.txt"}, count_words);
  expect_rejection({"r", "-o", "r/"}, count_words);
  expect_rejection({"in", "--cache", "r", "-o", "r"}, count_words);
  expect_rejection({"in", "-o", "data.txt"}, [](Job& job) { job.side_file("data.txt"); });
  EXPECT_EQ(read_output("data.txt") + read_output("r"), "original\noriginal\n");
}

TEST_F(Commit, KeepsAFileThatIsCreatedWhileTheJobRuns) {
  const Result result = run_job({"in", "-o", "out.txt"}, [](Job& job) {
    copy_lines(job);
    if (get_test_rank() == 0) std::ofstream("out.txt") << "concurrent";
  });
  EXPECT_TRUE(failed(result, 1, "out.txt exists"));
  EXPECT_EQ(read_file("out.txt"), "concurrent");
}

TEST_F(Commit, AllowsAnOutputDirectoryInsideTheInputDirectory) {
  for (int run = 0; run < 2; ++run)
    EXPECT_TRUE(wrote(run_job({"in", "-o", "in/out", "--overwrite"}, count_words), counted_rows));
  EXPECT_TRUE(wrote(run_job({"in"}, count_words), counted_rows));
  EXPECT_TRUE(contains(reported_notes(), "skipped in/out/"));
}

TEST_F(Commit, ReportsAPathThatCannotBeCreated) {
  EXPECT_TRUE(failed(run_job({"in", "-o", "in/a/out"}, copy_lines), 1, "cannot create in/a/out"));
  EXPECT_TRUE(failed(run_job({"in", "-o", ""}, copy_lines), 2, "-o"));
}

TEST_F(Commit, UsesTheDefaultPermissions) {
  EXPECT_TRUE(wrote(run_job({"in"}, copy_lines), copied_rows));
  EXPECT_EQ(fs::status("out").permissions(), fs::status("in").permissions());
  EXPECT_EQ(fs::status("out/part-00000").permissions(), fs::status("in/a").permissions());
}

}  // namespace
}  // namespace millrace::test
