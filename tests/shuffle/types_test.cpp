// Passes each kind of key and value type through a complete shuffle.
#include "support/support.hpp"

namespace millrace::test {
namespace {

enum class Kind : std::uint8_t { wheel, weir, race };

struct Site {
  std::string_view river;
  Kind kind;
  Descending<float> height;
};

struct Totals {
  std::uint32_t count;
  std::int64_t lowest;
};

class Types : public InTempDirectory {
 protected:
  /// Runs `body` on lines that are each a split, so that equal keys meet only in the shuffle.
  static Result run_on_lines(std::string_view lines, std::function<void(Job&)> body) {
    write_file("in", lines);
    return run_job({"in", "-D", "millrace.split_bytes=1", "-D", "millrace.block_bytes=1"},
                   std::move(body));
  }
};

template <class T>
T parse_word(const Line& line, std::size_t word) {
  return parse_number<T>(line.words()[word]).value();
}

TEST_F(Types, IntegerKeysSortByValue) {
  const Result result = run_on_lines("10\n-3\n350000000000042\n9\n-200\n10\n", [](Job& job) {
    job.lines()
        .map<std::int64_t, std::uint8_t>(
            [](const Line& line, auto& emit) { emit(parse_word<std::int64_t>(line, 0), 1); })
        .reduce(std::plus<std::uint8_t>{})
        .write();
  });
  EXPECT_TRUE(wrote(result, "-200\t1\n-3\t1\n9\t1\n10\t2\n350000000000042\t1\n"));
}

TEST_F(Types, FloatAndBoolKeysInATuple) {
  const Result result = run_on_lines("0.5\n-0\ninf\n0\n-1e300\n", [](Job& job) {
    job.lines()
        .map<std::tuple<bool, double>, bool>([](const Line& line, auto& emit) {
          const auto number = parse_word<double>(line, 0);
          emit({number <= 0, number}, line.text().starts_with('-'));
        })
        .reduce(std::logical_or{})
        .write();
  });
  EXPECT_TRUE(wrote(result, "0\t0.5\t0\n0\tinf\t0\n1\t-1e+300\t1\n1\t0\t1\n"));
}

TEST_F(Types, StructsAsKeysAndValues) {
  const auto* const lines = "wye 1 2.5 7\nwye 0 1 4\nwye 1 3 5\navon 2 1 6\nwye 1 2.5 -8\n";
  const Result result = run_on_lines(lines, [](Job& job) {
    job.lines()
        .map<Site, Totals>([](const Line& line, auto& emit) {
          emit({line.words()[0],
                Kind{parse_word<std::uint8_t>(line, 1)},
                {parse_word<float>(line, 2)}},
               {1, parse_word<std::int64_t>(line, 3)});
        })
        .reduce([](Totals a, Totals b) {
          return Totals{a.count + b.count, std::min(a.lowest, b.lowest)};
        })
        .write();
  });
  EXPECT_TRUE(
      wrote(result, "avon\t2\t1\t1\t6\nwye\t0\t1\t1\t4\nwye\t1\t3\t1\t5\nwye\t1\t2.5\t2\t-8\n"));
}

TEST_F(Types, VectorsAsKeysAndValues) {
  const Result result = run_on_lines("a b\nab\n\na\na b\n", [](Job& job) {
    using Offsets = std::vector<std::uint64_t>;
    job.lines()
        .map<Strings, Offsets>(
            [](const Line& line, auto& emit) { emit(model::words(line.text()), {line.offset()}); })
        .reduce([](Offsets all, const Offsets& more) {
          all.insert(all.end(), more.begin(), more.end());
          std::ranges::sort(all);
          return all;
        })
        .write();
  });
  EXPECT_TRUE(wrote(result, "7\na\t8\na\tb\t0\t10\nab\t4\n"));
}

TEST_F(Types, EmptyStringsAsKeysAndValues) {
  const Result result = run_on_lines("\nb\n\n\0\n"sv, [](Job& job) {
    job.lines()
        .map<std::string, std::string_view>(
            [](const Line& line, auto& emit) { emit(std::string(line.text()), line.text()); })
        .group([](const std::string& key, auto& values, auto& emit) {
          for (const std::string_view value : values) emit(key, value);
        })
        .write();
  });
  EXPECT_TRUE(wrote(result, "\t\n\t\n\0\t\0\nb\tb\n"sv));
}

}  // namespace
}  // namespace millrace::test
