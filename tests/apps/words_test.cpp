// Compares `wordcount` and `index` with a reference model.
#include "commands.hpp"
#include "support/support.hpp"

namespace millrace::test {
namespace {

using WordcountTest = InTempDirectory;
using IndexTest = InTempDirectory;

/// Random input in `in`, and zero to two files of stop words.
struct WordSample {
  explicit WordSample(Random& random)
      : files(random.corpus()),
        arguments(Strings{"in"} + random.generate_tiny_size_options()),
        counts(model::word_counts(files)) {
    write_directory("in", files);
    Strings words{"absent"};
    for (const auto& [word, count] : counts) words.push_back(word);
    for (std::size_t list = random.below(3); list-- > 0;) {
      const std::string text = random.text(words, random.below(4));
      write_file(std::format("stop{}", list), text);
      arguments = arguments + Strings{"--stopwords", std::format("stop{}", list)};
      for (const std::string& word : model::words(text)) counts.erase(word);
    }
  }

  Files files;
  Strings arguments;
  /// Without the stop words.
  std::map<std::string, std::uint64_t> counts;
};

TEST_F(WordcountTest, CountsAllExceptTheStopWords) {
  for_each_seed(12, [](Random& random) {
    const WordSample sample(random);
    EXPECT_TRUE(
        wrote(run_job(sample.arguments, apps::wordcount_command()), model::rows(sample.counts)));
  });
}

TEST_F(WordcountTest, RanksByDescendingCountAndThenByWord) {
  for_each_seed(12, [](Random& random) {
    const WordSample sample(random);
    const std::size_t top = random.scale(200) - 1;
    std::vector<std::pair<std::string, std::uint64_t>> ranking(sample.counts.begin(),
                                                               sample.counts.end());
    std::ranges::stable_sort(ranking, [](auto& a, auto& b) { return a.second > b.second; });
    ranking.resize(std::min(top, ranking.size()));
    std::string expected;
    for (const auto& [word, count] : ranking) expected += model::row({word, std::to_string(count)});
    const Strings arguments = sample.arguments + Strings{"--top", std::to_string(top)};
    EXPECT_TRUE(wrote(run_job(arguments, apps::wordcount_command()), expected));
  });
}

TEST_F(WordcountTest, RejectsAnInvalidTopOrAMissingStopWordFile) {
  write_file("in", "a\n");
  const Command job = apps::wordcount_command();
  EXPECT_TRUE(
      failed(run_job({"in", "--top", "-1"}, job), 2, "--top must be a non-negative integer"));
  EXPECT_TRUE(failed(run_job({"in", "--stopwords", "absent"}, job), 1, "cannot open absent"));
}

TEST_F(IndexTest, ListsEachWordsFilesAndCounts) {
  for_each_seed(12, [](Random& random) {
    const WordSample sample(random);
    std::map<std::string, Strings> postings;
    for (const auto& [name, text] : sample.files)
      for (const auto& [word, count] : model::word_counts({{name, text}}))
        postings[word].push_back(std::format("{}-->{}", name, count));
    std::string expected;
    for (const auto& [word, count] : sample.counts)
      expected += model::row(Strings{word} + postings[word]);
    EXPECT_TRUE(wrote(run_job(sample.arguments, apps::index_command()), expected));
  });
}

TEST_F(IndexTest, SumsTheSplitsOfEachOfManyFiles) {
  Files files;
  std::string expected = "w";
  for (int number = 100; number < 170; ++number) {
    files[std::to_string(number)] = "w\nw\nw\n";
    expected += std::format("\t{}-->3", number);
  }
  write_directory("in", files);
  EXPECT_TRUE(wrote(run_job({"in", "-D", "millrace.split_bytes=2"}, apps::index_command()),
                    expected + '\n'));
}

TEST_F(IndexTest, SortsFilesByNameAndDisambiguatesEqualNames) {
  write_directory("in", {{"z/a.txt", "w"}, {"y/a.txt", "w w"}, {"x/b.txt", "w w w"}});
  EXPECT_TRUE(wrote(run_job({"in/z", "in/y/a.txt", "in/x/b.txt"}, apps::index_command()),
                    "w\tb.txt-->3\ty/a.txt-->2\tz/a.txt-->1\n"));
}

}  // namespace
}  // namespace millrace::test
