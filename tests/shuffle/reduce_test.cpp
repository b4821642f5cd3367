// Tests the shuffle through the job API, on random input with tiny buffer sizes. The model is
// independent of the rank count, so the output must be identical at every rank count.
#include "support/support.hpp"

namespace millrace::test {
namespace {

using Shuffle = InTempDirectory;
using PositionsByWord = std::map<std::string, Strings>;

constexpr std::uint64_t seed_count = 12;

/// Returns a flow of (word, "FILE:OFFSET" of its line).
auto map_word_positions(const Job& job) {
  return job.lines().map<std::string_view, std::string>([](const Line& line, auto& emit) {
    for (const std::string_view word : line.words())
      emit(word, std::format("{}:{}", line.split().file.name, line.offset()));
  });
}

PositionsByWord get_expected_positions(const Files& files) {
  PositionsByWord positions;
  for (const model::Line& line : model::lines(files))
    for (const std::string& word : model::words(line.text))
      positions[word].push_back(std::format("{}:{}", line.file, line.offset));
  return positions;
}

void write_positions(std::string_view word, Values<std::string>& positions, RowWriter& out) {
  out.field(word);
  for (const std::string& position : positions) out.field(position);
  out.end_row();
}

std::string format_positions(const PositionsByWord& by_word) {
  std::string text;
  for (const auto& [word, positions] : by_word) text += model::row(Strings{word} + positions);
  return text;
}

/// Calls `check` with random files in `in`, and the arguments to run a job on them.
void for_each_corpus(const std::function<void(const Files&, const Strings&)>& check) {
  for_each_seed(seed_count, [&](Random& random) {
    const Files files = random.corpus();
    write_directory("in", files);
    check(files, Strings{"in"} + random.generate_tiny_size_options());
  });
}

TEST_F(Shuffle, CombinesAndReduces) {
  for_each_corpus([](const Files& files, const Strings& arguments) {
    EXPECT_TRUE(wrote(run_job(arguments, count_words), model::rows(model::word_counts(files))));
  });
}

TEST_F(Shuffle, CombinesValuesThatOwnMemory) {
  for_each_corpus([](const Files& files, const Strings& arguments) {
    const Result result = run_job(arguments, [](Job& job) {
      map_word_positions(job)
          .map<std::string_view, std::string>(
              [](auto word, const std::string& position, auto& emit) {
                emit(word, position + " exceeds the small string buffer");
              })
          .reduce([](const std::string& a, const std::string& b) { return std::max(a, b); })
          .write();
    });
    std::string expected;
    for (const auto& [word, positions] : get_expected_positions(files))
      expected +=
          model::row({word, std::ranges::max(positions) + " exceeds the small string buffer"});
    EXPECT_TRUE(wrote(result, expected));
  });
}

TEST_F(Shuffle, GroupsValuesInInputOrder) {
  for_each_corpus([](const Files& files, const Strings& arguments) {
    const Result result = run_job(
        arguments, [](Job& job) { map_word_positions(job).group(&write_positions).write(); });
    EXPECT_TRUE(wrote(result, format_positions(get_expected_positions(files))));
  });
}

TEST_F(Shuffle, SkipsValuesThatAReducerDoesNotRead) {
  for_each_corpus([](const Files& files, const Strings& arguments) {
    const Result result = run_job(arguments, [](Job& job) {
      map_word_positions(job)
          .group([](std::string_view word, auto& positions, auto& emit) {
            emit(word, word.size() % 2 == 0 ? *positions.begin() : "unread");
          })
          .write();
    });
    std::string expected;
    for (const auto& [word, positions] : get_expected_positions(files))
      expected += model::row({word, word.size() % 2 == 0 ? positions.front() : "unread"});
    EXPECT_TRUE(wrote(result, expected));
  });
}

TEST_F(Shuffle, SortsValuesAndKeepsInputOrderAmongEquals) {
  for_each_corpus([](const Files& files, const Strings& arguments) {
    const Result result = run_job(arguments, [](Job& job) {
      map_word_positions(job)
          .sort_values_by(
              [](const std::string& position) { return Descending<char>{position.back()}; })
          .group(&write_positions)
          .write();
    });
    PositionsByWord expected = get_expected_positions(files);
    for (auto& [word, positions] : expected)
      std::ranges::stable_sort(positions, std::greater{},
                               [](auto& position) { return position.back(); });
    EXPECT_TRUE(wrote(result, format_positions(expected)));
  });
}

TEST_F(Shuffle, WritesOneSortedPartPerPartition) {
  // Of the 7 partitions, the first and the last stay empty.
  const auto partition = [](std::string_view word) { return 1 + word.size() % 5; };
  for_each_corpus([&](const Files& files, const Strings& arguments) {
    const Result result = run_job(arguments, [&](Job& job) {
      map_word_positions(job)
          .partition_by(7, partition)
          .sort_values_by()
          .group(&write_positions)
          .write();
    });
    Strings expected(7);
    for (auto [word, positions] : get_expected_positions(files)) {
      std::ranges::sort(positions);
      expected[partition(word)] += model::row(Strings{word} + positions);
    }
    EXPECT_EQ(result.message, "");
    EXPECT_EQ(read_parts("out"), expected);
  });
}

TEST_F(Shuffle, TakesTheFirstPairs) {
  for_each_corpus([](const Files& files, const Strings& arguments) {
    for (const std::size_t count : {0U, 1U, 17U, 100'000U}) {
      std::string expected;
      std::size_t taken = 0;
      for (const auto& [word, positions] : get_expected_positions(files))
        for (const std::string& position : positions)
          if (taken++ < count) expected += model::row({word, position});
      const auto body = [&](Job& job) { map_word_positions(job).first(count).write(); };
      EXPECT_TRUE(wrote(run_job(arguments, body), expected)) << count;
    }
  });
}

TEST_F(Shuffle, ChainsStagesAndKeepsTheirOrder) {
  const auto partition = [](std::string_view word) { return word.size() % 3; };
  for_each_corpus([&](const Files& files, const Strings& arguments) {
    const Result result = run_job(arguments, [&](Job& job) {
      map_word_positions(job)
          .map<std::string_view, int>([](auto word, const auto&, auto& emit) { emit(word, 1); })
          .partition_by(3, partition)
          .reduce(std::plus{})
          .map<int, std::string>([](auto word, int n, auto& emit) { emit(n, std::string(word)); })
          .group([](int count, Values<std::string>& words, RowWriter& out) {
            write_positions(std::to_string(count), words, out);
          })
          .write();
    });
    std::map<std::uint64_t, Strings> by_count;
    for (const auto& [word, count] : model::word_counts(files)) by_count[count].push_back(word);
    std::string expected;
    for (auto& [count, words] : by_count) {
      std::ranges::stable_sort(words, {}, partition);
      expected += model::row(Strings{std::to_string(count)} + words);
    }
    EXPECT_TRUE(wrote(result, expected));
  });
}

TEST_F(Shuffle, AddsFloatsExactly) {
  const auto weight = [](std::size_t offset) { return 1 / (0.1 + static_cast<double>(offset)); };
  for_each_corpus([&](const Files& files, const Strings& arguments) {
    const Result result = run_job(arguments, [&](Job& job) {
      job.lines()
          .map<std::size_t, double>([&](const Line& line, auto& emit) {
            emit(line.words().size(), weight(line.offset()));
          })
          .reduce(std::plus{})
          .map([](std::size_t key, double sum, auto& emit) { emit(key, std::format("{:a}", sum)); })
          .write();
    });
    // No weight has a bit below 2^-80, so these sums are exact.
    std::map<std::size_t, Int128> sums;
    for (const model::Line& line : model::lines(files))
      sums[model::words(line.text).size()] += static_cast<Int128>(weight(line.offset) * 0x1p80);
    std::string expected;
    for (const auto& [key, sum] : sums)
      expected += std::format("{}\t{:a}\n", key, static_cast<double>(sum) * 0x1p-80);
    EXPECT_TRUE(wrote(result, expected));
  });
}

// There are enough keys for the tables to grow and for the sort to use its vectorized path.
TEST_F(Shuffle, HandlesManyKeysWithLongSharedPrefixes) {
  Random random(1);
  const Files files{{"big.txt", random.text(random.vocabulary(30'000), 20'000)}};
  write_directory("in", files);
  const std::string expected = model::rows(model::word_counts(files));
  for (const std::string table_bytes : {"200000", "500000000"}) {
    const Strings arguments{"in", "-D", "millrace.split_bytes=100000", "-D",
                            "millrace.table_bytes=" + table_bytes};
    EXPECT_TRUE(wrote(run_job(arguments, count_words), expected));
  }
}

TEST_F(Shuffle, StreamsOneKeyThatHasAllValues) {
  write_file("in", std::string(100'000, '\n'));
  const Strings arguments{"in", "-D", "millrace.split_bytes=999", "-D",
                          "millrace.table_bytes=100000"};
  const Result result = run_job(arguments, [](Job& job) {
    job.lines()
        .map<Nothing, std::uint64_t>([](const Line& line, auto& emit) { emit({}, line.offset()); })
        .group([](Nothing, auto& offsets, auto& emit) {
          std::uint64_t in_order = 0;
          for (const std::uint64_t offset : offsets) in_order += offset == in_order ? 1 : 0;
          emit(in_order);
        })
        .write();
  });
  EXPECT_TRUE(wrote(result, "100000\n"));
}

}  // namespace
}  // namespace millrace::test
