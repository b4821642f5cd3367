#include "millrace/io/listing.hpp"

#include <sys/stat.h>

#include "support/support.hpp"

namespace millrace::test {
namespace {

using InputListing = InTempDirectory;

void create_files(const Strings& paths) {
  for (const std::string& path : paths) write_file(path, "text\n");
}

void create_output_directory(const std::string& directory) {
  write_directory(
      directory,
      {{"part-00000", "a\n"}, {"part-00001", "b\n"}, {"_SUCCESS", ""}, {"_report.json", "{}\n"}});
}

Listing list_inputs(const Strings& arguments) {
  return millrace::list_inputs(arguments, [](std::span<const DirectoryId> directories) {
    std::vector<DirectoryEntries> contents;
    for (const DirectoryId& directory : directories)
      contents.push_back(try_read_directory(directory));
    return contents;
  });
}

Strings list_paths(const Strings& arguments,
                   std::string_view InputFile::* field = &InputFile::path) {
  Strings values;
  const Listing listing = list_inputs(arguments);
  for (const InputFile file : listing.builder.get_files()) values.emplace_back(file.*field);
  return values;
}

Strings list_names(const Strings& arguments) { return list_paths(arguments, &InputFile::name); }

TEST_F(InputListing, WalksDirectoriesInNameOrderAndSkipsHiddenNames) {
  create_files({"d/b", "d/a/z", "d/a.txt", "d/B", "d/é", "d/_x", "d/.hidden", "d/.git/config"});
  EXPECT_EQ(list_names({"d"}), (Strings{"B", "_x", "a.txt", "a/z", "b", "é"}));
  EXPECT_EQ(list_paths({"d/a/"}), Strings{"d/a/z"});
}

TEST_F(InputListing, RequestsEachLevelAtOnceAndRereadsFailedDirectories) {
  create_files({"d/a/x/1", "d/b/y/2", "e/c/3"});
  std::vector<Strings> levels;
  const auto read_all_except_b = [&](std::span<const DirectoryId> directories) {
    std::vector<DirectoryEntries> contents;
    levels.emplace_back();
    for (DirectoryId directory : directories) {
      levels.back().push_back(directory.path);
      if (directory.path == "d/b/") ++directory.inode;
      contents.push_back(try_read_directory(directory));
    }
    std::ranges::sort(levels.back());
    return contents;
  };
  const Listing listing = millrace::list_inputs(Strings{"d", "e"}, read_all_except_b);
  EXPECT_EQ(levels, (std::vector<Strings>{{"d/", "e/"}, {"d/a/", "d/b/", "e/c/"}, {"d/a/x/"}}));
  ASSERT_EQ(listing.builder.get_files().size(), 3);
  EXPECT_EQ(listing.builder.get_files()[1].path, "d/b/y/2");
}

TEST_F(InputListing, KeepsTheOrderOfArgumentsAndAcceptsAnExplicitHiddenName) {
  create_files({"d/b", "d/.a"});
  EXPECT_EQ(list_names({"d/b", "d/.a"}), (Strings{"b", ".a"}));
}

TEST_F(InputListing, ExpandsGlobs) {
  create_files({"d/b.txt", "d/a.txt", "d/c.log", "d/.h.txt", "d/[x]"});
  EXPECT_EQ(list_names({"d/*.txt"}), (Strings{"a.txt", "b.txt"}));
  EXPECT_EQ(list_names({"d/[bc].???"}), (Strings{"b.txt", "c.log"}));
  EXPECT_EQ(list_names({"d/{c.log,a.txt}"}), (Strings{"a.txt", "c.log"}));
  EXPECT_EQ(list_names({"d/[x]"}), Strings{"[x]"});
}

TEST_F(InputListing, KeepsAGlobOutOfTheParentDirectory) {
  create_files({"d/.a", "d/b", "outside"});
  EXPECT_EQ(list_paths({"d/.*"}), Strings{"d/.a"});
  EXPECT_EQ(list_paths({"./d/../o*"}), Strings{"./d/../outside"});
  EXPECT_EQ(list_paths({"{./outside,./d/b}"}), (Strings{"./d/b", "./outside"}));
  EXPECT_EQ(get_error_message([] { list_paths({"d/.*/outside"}); }),
            "no input matches d/.*/outside");
}

TEST_F(InputListing, RejectsMissingPaths) {
  create_files({"a"});
  EXPECT_EQ(get_error_message([] { list_paths({"a", "*.txt"}); }), "no input matches *.txt");
  EXPECT_EQ(get_error_message([] { list_paths({"a", "b"}); }),
            "cannot read input b: No such file or directory");
  fs::create_symlink("nowhere", "link");
  EXPECT_TRUE(contains(get_error_message([] { list_paths({"."}); }), "./link"));
}

TEST_F(InputListing, ListsAFileReachedTwiceOnce) {
  create_files({"d/a", "d/b"});
  fs::create_symlink("a", "d/link");
  fs::create_directory_symlink(".", "d/loop");
  EXPECT_EQ(list_paths({"d/b", "d", "./d/a", "d/*", "-", "-"}), (Strings{"d/b", "d/a", "-"}));
}

TEST_F(InputListing, ListsBothNamesOfAHardLink) {
  create_files({"d/a"});
  fs::create_hard_link("d/a", "d/copy");
  EXPECT_EQ(list_paths({"d"}), (Strings{"d/a", "d/copy"}));
}

TEST_F(InputListing, AcceptsOnlyFileUris) {
  create_files({"a b%"});
  EXPECT_EQ(list_names({"file://" + fs::current_path().string() + "/a%20b%"}), Strings{"a b%"});
  EXPECT_THROW(resolve_local_path("hdfs:///data"), UsageError);
}

TEST_F(InputListing, LengthensOnlyTheNamesThatCollide) {
  create_files({"x/in/a", "y/in/a", "y/in/b", "z/a"});
  EXPECT_EQ(list_names({"x/in", "y/in", "z/a"}), (Strings{"x/in/a", "y/in/a", "b", "z/a"}));
}

TEST_F(InputListing, ReadsOnlyThePartsOfAResult) {
  create_output_directory("r");
  const Strings parts{"r/part-00000", "r/part-00001"};
  EXPECT_EQ(list_paths({"r"}), parts);
  EXPECT_EQ(list_paths({"r/*"}), parts);
  EXPECT_EQ(list_paths(Strings{"r/_SUCCESS", "r/_report.json"} + parts), parts);
  EXPECT_EQ(list_paths({"r/_report.json"}), Strings{"r/_report.json"});
}

TEST_F(InputListing, SkipsResultsBelowADirectoryWithANote) {
  create_files({"d/a"});
  create_output_directory("d/r");
  EXPECT_EQ(list_paths({"d"}), Strings{"d/a"});
  EXPECT_EQ(list_inputs(Strings{"d"}).notes, Strings{"skipped d/r/, the result of an earlier job"});
  EXPECT_EQ(list_paths({"d", "d/r"}), (Strings{"d/a", "d/r/part-00000", "d/r/part-00001"}));
}

TEST_F(InputListing, ReadsHadoopResultsBelowADirectory) {
  create_files({"d/day1/part-r-00000", "d/day1/_SUCCESS", "d/day1/_logs/history"});
  EXPECT_EQ(list_paths({"d"}), Strings{"d/day1/part-r-00000"});
}

TEST_F(InputListing, ListsAPipeOnlyIfItIsAnArgument) {
  create_files({"d/a"});
  ASSERT_EQ(mkfifo("d/pipe", 0600), 0);
  EXPECT_EQ(list_paths({"d"}), Strings{"d/a"});
  EXPECT_TRUE(list_inputs(Strings{"d/pipe"}).builder.get_files()[0].is_stream);
  EXPECT_EQ(list_paths({"d", "d/pipe"}), (Strings{"d/a", "d/pipe"}));
}

}  // namespace
}  // namespace millrace::test
