// Tests the division of an output into part files, and single-file outputs.
#include "support/support.hpp"

namespace millrace::test {
namespace {

using Parts = InTempDirectory;

void copy_below_header(Job& job) {
  job.lines()
      .map([](const Line& line, auto& emit) { emit(line.offset(), line.text()); })
      .write({"offset", "the, text"});
}

std::string get_expected_copy(const Files& files, char separator) {
  std::string text = model::row({"offset", "the, text"}, separator);
  for (const model::Line& line : model::lines(files))
    text += model::row({std::to_string(line.offset), line.text}, separator);
  return text;
}

void expect_parts_of_complete_rows(std::size_t part_count) {
  const Strings parts = read_parts("out");
  EXPECT_EQ(parts.size(), part_count);
  for (const std::string& part : parts) EXPECT_TRUE(part.empty() || part.ends_with('\n'));
}

TEST_F(Parts, HaveTheRequestedCountAndCompleteRows) {
  for_each_seed(8, [](Random& random) {
    const Files files = random.corpus();
    write_directory("in", files);
    const std::size_t part_count = random.scale(20);
    const Strings arguments =
        Strings{"in", "--parts", std::to_string(part_count)} + random.generate_tiny_size_options();
    EXPECT_TRUE(wrote(run_job(arguments, copy_below_header), get_expected_copy(files, '\t')));
    expect_parts_of_complete_rows(part_count);
    EXPECT_TRUE(wrote(run_job(arguments, count_words), model::rows(model::word_counts(files))));
    expect_parts_of_complete_rows(part_count);
  });
}

TEST_F(Parts, HaveSimilarSizes) {
  std::string text;
  for (int row = 0; row < 10'000; ++row) text += "123456789\n";
  write_file("in", text);
  EXPECT_TRUE(
      wrote(run_job({"in", "--parts", "4", "-D", "millrace.split_bytes=999"}, copy_lines), text));
  for (const std::string& part : read_parts("out"))
    EXPECT_NEAR(static_cast<double>(part.size()), 25'000, 5'000);
}

TEST_F(Parts, AreConcatenatedForASingleFile) {
  for_each_seed(6, [](Random& random) {
    const Files files = random.corpus();
    write_directory("in", files);
    for (const std::string name : {"out.tsv", "out.txt", "out.csv"}) {
      const char separator = name == "out.csv" ? ',' : '\t';
      const Strings arguments =
          Strings{"in", "-o", name, "--overwrite"} + random.generate_tiny_size_options();
      EXPECT_TRUE(
          wrote(run_job(arguments, copy_below_header), get_expected_copy(files, separator)));
      EXPECT_TRUE(wrote(run_job(arguments, count_words),
                        model::rows(model::word_counts(files), separator)));
      EXPECT_TRUE(fs::is_regular_file(name));
    }
  });
}

TEST_F(Parts, OfAnEmptyResultAreOneEmptyFile) {
  write_file("in", "");
  EXPECT_TRUE(wrote(run_job({"in"}, count_words), ""));
  EXPECT_EQ(list_directory_names("out"), (Strings{"_SUCCESS", "_report.json", "part-00000"}));
  EXPECT_TRUE(wrote(run_job({"in", "-o", "out.txt"}, count_words), ""));
}

TEST_F(Parts, FollowAPartitionerBelowAHeader) {
  write_file("in", "bb\na\nccc\nd\n");
  const auto body = [](Job& job) {
    job.lines()
        .map<std::string_view, int>([](const Line& line, auto& emit) { emit(line.text(), 1); })
        .partition_by(3, [](std::string_view key) { return 3 - key.size(); })
        .reduce(std::plus{})
        .write({"key", "n"});
  };
  const std::string expected = "key\tn\nccc\t1\nbb\t1\na\t1\nd\t1\n";
  EXPECT_TRUE(wrote(run_job({"in", "--parts", "3"}, body), expected));
  EXPECT_EQ(read_parts("out"), (Strings{"key\tn\nccc\t1\n", "bb\t1\n", "a\t1\nd\t1\n"}));
  EXPECT_TRUE(wrote(run_job({"in", "-o", "out.tsv"}, body), expected));
  EXPECT_TRUE(failed(run_job({"in", "--parts", "2"}, body), 2, "this job writes 3 parts"));
}

TEST_F(Parts, RequireADirectoryAndAValidCount) {
  write_file("in", "a\n");
  for (const auto* count : {"0", "-1", "many", "100001"})
    EXPECT_TRUE(failed(run_job({"in", "--parts", count}, copy_lines), 2, "--parts must be"));
  EXPECT_TRUE(
      failed(run_job({"in", "--parts", "2", "-o", "out.txt"}, copy_lines), 2, "a directory"));
  EXPECT_EQ(list_directory_names("."), Strings{"in"});
}

}  // namespace
}  // namespace millrace::test
