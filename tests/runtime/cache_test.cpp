#include "support/support.hpp"

namespace millrace::test {
namespace {

class CacheTest : public InTempDirectory {
 protected:
  CacheTest() { write_file("in", "a\n"); }

  /// Runs `check` on every rank, with a cached file that contains `bytes`.
  static void run_with_cached_file(std::string_view bytes,
                                   const std::function<void(const CacheFile&)>& check) {
    write_file("side", bytes);
    const Strings arguments{"in", "--cache", "side", "-D", "millrace.round_bytes=1000"};
    EXPECT_TRUE(wrote(run_job(arguments, [&](Job& job) { check(job.cache("side")); }), ""));
  }
};

Strings format_matches(Match match) {
  Strings rows;
  for (; match; match = match.next()) rows.push_back(std::format("{}|{}", match[0], match[1]));
  return rows;
}

TEST_F(CacheTest, BroadcastsTheBytesToEveryRank) {
  for (const std::size_t size : {0U, 1U, 1000U, 20'001U}) {
    const std::string bytes = Random(size).bytes(size, "a\r\n\0\xFF"sv);
    run_with_cached_file(
        bytes, [&](const CacheFile& file) { EXPECT_TRUE(same_text(file.bytes(), bytes)); });
  }
}

TEST_F(CacheTest, OpensTheFileOnlyOnRankZero) {
  write_file("root/side", "only here");
  write_file("others/unrelated", "");
  const fs::path base_directory = fs::current_path();
  fs::current_path(get_test_rank() == 0 ? "root" : "others");
  const Result result =
      run_job({base_directory / "in", "--cache", "side", "-o", base_directory / "out"},
              [](Job& job) { EXPECT_EQ(job.cache("side").bytes(), "only here"); });
  EXPECT_TRUE(wrote(result, ""));
}

TEST_F(CacheTest, BuildsSetsOfLinesAndOfWords) {
  run_with_cached_file(
      "\xEF\xBB\xBF"
      "007\r\n\n two words\u00A0\n007\n的",
      [](const CacheFile& file) {
        const Lookup lines = file.as_set();
        EXPECT_EQ(lines.size(), 3U);
        for (const auto* key : {"007", "two words", " 的 "})
          EXPECT_TRUE(lines.contains(key)) << key;
        for (const auto* key : {"7", "two", ""}) EXPECT_FALSE(lines.contains(key)) << key;
        const Lookup words = file.as_word_set();
        for (const auto* key : {"007", "two", "words\u00A0"})
          EXPECT_TRUE(words.contains(key)) << key;
        for (const auto* key : {"two words", "words", ""}) EXPECT_FALSE(words.contains(key)) << key;
      });
}

TEST_F(CacheTest, ReturnsTheRowsOfAKeyInFileOrder) {
  for_each_seed(8, [](Random& random) {
    const Strings keys = random.vocabulary(random.scale(2000)) + Strings{""};
    std::map<std::string, Strings> expected;
    std::string text = "number,key,text\n";
    for (std::size_t row = random.scale(2000); row-- > 0;) {
      const Strings fields{std::to_string(row), random.pick(keys), random.pick(keys)};
      text += model::row(fields, ',');
      if (!fields[1].empty()) expected[fields[1]].push_back(fields[2] + '|' + fields[0]);
    }
    run_with_cached_file(text, [&](const CacheFile& file) {
      const Lookup table = file.as_table("key", {"text", "number"});
      EXPECT_EQ(table.size(), expected.size());
      const auto matches = table.find_many(std::vector<std::string_view>(keys.begin(), keys.end()));
      for (std::size_t i = 0; i < keys.size(); ++i) {
        EXPECT_EQ(format_matches(matches.at(i)), expected[keys[i]]);
        EXPECT_EQ(format_matches(table.find(" " + keys[i])), expected[keys[i]]);
      }
    });
  });
}

TEST_F(CacheTest, ReturnsEmptyFieldsForAMiss) {
  for (const auto* text : {"", "k,a,b\n", "k,a,b\n1,2,3\n"}) {
    run_with_cached_file(text, [](const CacheFile& file) {
      const Match miss = file.as_table("k", {"a", "b"}).find("absent");
      EXPECT_FALSE(miss || miss.next());
      EXPECT_EQ(std::format("{}{}", miss[0], miss[1]), "");
    });
  }
}

TEST_F(CacheTest, BuildsSeparateTablesOfOneFile) {
  run_with_cached_file("k,v\na,b\nb,c\n", [](const CacheFile& file) {
    EXPECT_EQ(file.as_table("k", {"v"}).find("b")[0], "c");
    EXPECT_EQ(file.as_table("v", {"k"}).find("b")[0], "a");
  });
}

TEST_F(CacheTest, IsUsableInMappersAndReducers) {
  write_file("in", "a b\nthe a\nc the\nb a\n");
  write_file("lists/stop.txt", "the\n");
  write_file("names.csv", "a,Ash\nb,Beech\n");
  const Strings arguments{"in",        "--cache", "lists/stop.txt#stop",   "--cache",
                          "names.csv", "-D",      "millrace.split_bytes=3"};
  const Result result = run_job(arguments, [](Job& job) {
    job.lines()
        .map<std::string_view, int>([&](const Line& line, auto& emit) {
          for (const std::string_view word : line.words())
            if (!job.cache("stop").as_set().contains(word)) emit(word, 1);
        })
        .reduce(std::plus{})
        .map([&](std::string_view word, int count, auto& emit) {
          emit(job.cache("names.csv").as_table("1", {"2"}).find(word)[0], count);
        })
        .write();
  });
  EXPECT_TRUE(wrote(result, "Ash\t3\nBeech\t2\n\t1\n"));
}

TEST_F(CacheTest, ReadsAnOutputDirectoryAsOneFile) {
  write_directory("r", {{"part-00000", "a\n"}, {"part-00001", "b\n"}, {"_SUCCESS", "ignored"}});
  const auto body = [](Job& job) { EXPECT_EQ(job.cache("r").bytes(), "a\nb\n"); };
  EXPECT_TRUE(wrote(run_job({"in", "--cache", "r/"}, body), ""));
}

TEST_F(CacheTest, ListsTheKnownNamesForAnUnknownOne) {
  const auto body = [](Job& job) { job.cache("stop"); };
  EXPECT_TRUE(failed(run_job({"in", "--cache", "in#one", "--cache", "in"}, body), 2,
                     "no cache file is named 'stop' (known: in, one)"));
  EXPECT_TRUE(failed(run_job({"in"}, body), 2, "(known: none)"));
}

TEST_F(CacheTest, RejectsAMissingFileBeforeUserCodeRuns) {
  const auto body = [](Job& /*job*/) { ADD_FAILURE() << "the job ran"; };
  EXPECT_TRUE(failed(run_job({"in", "--cache", "absent#x"}, body), 1, "cannot open absent"));
  EXPECT_EQ(list_directory_names("."), Strings{"in"});
}

TEST_F(CacheTest, RejectsTwoFilesWithOneName) {
  write_file("sub/in", "");
  EXPECT_TRUE(failed(run_job({"in", "--cache", "in", "--cache", "sub/in"}, copy_lines), 2,
                     "both cached as 'in'"));
}

}  // namespace
}  // namespace millrace::test
