// The items, hooks and state of mappers.
#include <thread>

#include "support/support.hpp"

namespace millrace::test {
namespace {

using Map = InTempDirectory;

/// Emits one row for each split: its file, its range and how many lines it had.
struct SplitSummary {
  void setup(const Split& split) {
    description += std::format("{} {}-{}", split.file.name, split.begin, split.end);
  }
  void operator()(const Line& /*line*/, auto& /*emit*/) { ++lines; }
  void cleanup(auto& emit) { emit(description, lines); }

  std::string description;
  int lines = 0;
};

TEST_F(Map, KeepsInputOrderAndProvidesLineOffsets) {
  for_each_seed(15, [](Random& random) {
    const Files files = random.corpus();
    write_directory("in", files);
    const Result result =
        run_job(Strings{"in"} + random.generate_tiny_size_options(), [](Job& job) {
          job.lines()
              .map([&](const Line& line, auto& emit) {
                const Split& split = line.split();
                EXPECT_TRUE(split.begin <= line.offset() && line.offset() < split.end);
                emit(job.inputs()[split.file_index].name, line.offset(), line.text());
              })
              .write();
        });
    std::string expected;
    for (const model::Line& line : model::lines(files))
      expected += model::row({line.file, std::to_string(line.offset), line.text});
    EXPECT_TRUE(wrote(result, expected));
  });
}

TEST_F(Map, RunsHooksAroundEachSplitOnAFreshCopy) {
  write_directory("in", {{"a", "1\n2\n3 is long\n4"}, {"b", ""}, {"c", "5\n"}});
  const Strings arguments{"in", "-D", "millrace.split_bytes=6"};
  EXPECT_TRUE(wrote(run_job(arguments, [](Job& job) { job.lines().map(SplitSummary{}).write(); }),
                    "a 0-6\t3\na 6-12\t0\na 12-15\t1\nb 0-0\t0\nc 0-2\t1\n"));
  const Result by_file = run_job(arguments, [](Job& job) {
    job.lines(Splitting::by_file).map<std::string, int>(SplitSummary{}).reduce(std::plus{}).write();
  });
  EXPECT_TRUE(wrote(by_file, "a 0-15\t4\nb 0-0\t0\nc 0-2\t1\n"));
}

TEST_F(Map, CopiesAMutableLambdaForEachSplit) {
  write_file("in", "a\nb\nc\nd\ne\n");
  const Result result = run_job({"in", "-D", "millrace.split_bytes=4"}, [](Job& job) {
    job.lines().map([counter = 10](const Line&, auto& emit) mutable { emit(counter++); }).write();
  });
  EXPECT_TRUE(wrote(result, "10\n11\n10\n11\n10\n"));
}

TEST_F(Map, ReducesPerSplitInOrderOfFirstAppearance) {
  for_each_seed(8, [](Random& random) {
    const Files files = random.corpus(300);
    write_directory("in", files);
    const Result result =
        run_job(Strings{"in"} + random.generate_tiny_size_options(), [](Job& job) {
          job.lines(Splitting::by_file)
              .map<std::string_view, int>([](const Line& line, auto& emit) {
                for (const std::string_view word : line.words()) emit(word, 1);
              })
              .reduce_per_split(std::plus{})
              .map([](const Split& split, std::string_view word, int count, auto& emit) {
                emit(split.file.name, word, count);
              })
              .write();
        });
    std::string expected;
    for (const auto& [name, text] : files) {
      auto counts = model::word_counts({{name, text}});
      for (const std::string& word : model::words(text))
        if (const auto count = std::exchange(counts[word], 0))
          expected += model::row({name, word, std::to_string(count)});
    }
    EXPECT_TRUE(wrote(result, expected));
  });
}

TEST_F(Map, StealsFromASlowRankAndKeepsOrder) {
  constexpr int lines = 500;
  std::string text;
  for (int line = 0; line < lines; ++line) text += std::format("{:03}\n", line);
  write_file("in", text);
  const bool is_slow = is_last_rank() && rank_count() > 1;
  int mapped_count = 0;
  const auto read_keyless_lines = [&](const Job& job) {
    return job.lines().map<Nothing, std::string_view>([&](const Line& line, auto& emit) {
      if (is_slow) std::this_thread::sleep_for(20ms);
      ++mapped_count;
      emit({}, line.text());
    });
  };
  const Strings arguments{"in", "-D", "millrace.split_bytes=4"};
  EXPECT_TRUE(wrote(run_job(arguments, [&](Job& job) { read_keyless_lines(job).write(); }), text));
  const Result grouped = run_job(arguments, [&](Job& job) {
    read_keyless_lines(job)
        .group([](Nothing, auto& values, auto& emit) {
          for (const std::string_view value : values) emit(value);
        })
        .write();
  });
  EXPECT_TRUE(wrote(grouped, text));
  // Half of its lines in the two jobs without work stealing.
  EXPECT_TRUE(!is_slow || mapped_count < lines / rank_count()) << mapped_count;
}

TEST_F(Map, InfersTheLayoutOfEachFile) {
  write_directory("in", {{"a.csv", "k,v\n1,\"x,y\"\n"}, {"b.tsv", "v\tk\n\nz\t2\n"}, {"c", ""}});
  for (const std::string split_bytes : {"1", "1000"}) {
    const Result result =
        run_job({"in", "-D", "millrace.split_bytes=" + split_bytes}, [](Job& job) {
          job.rows({"k", "v", "@file"})
              .map([](const Row& row, auto& emit) { emit(row[0], row[1], row[2]); })
              .write();
        });
    EXPECT_TRUE(wrote(result, "1\tx,y\ta.csv\n2\tz\tb.tsv\n"));
    EXPECT_TRUE(contains(reported_notes(), "in/a.csv: separator comma, header"));
  }
}

TEST_F(Map, ReadsAResultsPartsAsOneTable) {
  write_directory("in", {{"_SUCCESS", ""},
                         {"part-00000", ""},
                         {"part-00001", "k\tv\n1\ta\n"},
                         {"part-00002", "2\tb\n"},
                         {"part-00003", "k\tv\n3\tc\n"}});
  const auto body = [](Job& job) {
    job.rows({"v"}).map([](const Row& row, auto& emit) { emit(row[0]); }).write();
  };
  EXPECT_TRUE(wrote(run_job({"in"}, body), "a\nb\nc\n"));
  EXPECT_TRUE(wrote(run_job({"in/part-0000[23]"}, body), "b\nc\n"));
}

TEST_F(Map, HandlesEmptyAndTinyInputs) {
  const Files counts_by_text{{"", ""},
                             {"\n\n", ""},
                             {"a\n", "a\t1\n"},
                             {"b\na", "a\t1\nb\t1\n"},
                             {"\0 \xFF\xC3"s, "\0\t1\n\xFF\xC3\t1\n"s}};
  for (const auto& [text, counts] : counts_by_text) {
    write_file("in", text);
    EXPECT_TRUE(wrote(run_job({"in"}, count_words), counts));
  }
  write_directory("empty", {});
  EXPECT_TRUE(wrote(run_job({"empty"}, count_words), ""));
  EXPECT_TRUE(wrote(run_job({"empty"}, copy_lines), ""));
}

}  // namespace
}  // namespace millrace::test
