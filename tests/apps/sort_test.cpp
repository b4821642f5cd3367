#include "commands.hpp"
#include "support/support.hpp"

namespace millrace::test {
namespace {

class SortTest : public InTempDirectory {
 protected:
  static Result run_sort(std::string_view options, const Strings& extra_arguments = {}) {
    return run_job(model::words(options) + extra_arguments, apps::sort_command());
  }
};

/// Adds `--reverse` and `--unique` to `options` at random, and sorts (key, line) pairs accordingly.
template <class Key>
std::string compute_expected_order(Random& random, Strings& options,
                                   std::vector<std::pair<Key, std::string>> lines) {
  const bool is_reversed = random.one_in(2);
  if (is_reversed) options.emplace_back("--reverse");
  std::ranges::stable_sort(lines, [&](const auto& a, const auto& b) {
    return is_reversed ? b.first < a.first : a.first < b.first;
  });
  const bool is_unique = random.one_in(3);
  if (is_unique) options.emplace_back("--unique");
  std::string text;
  for (std::size_t i = 0; i < lines.size(); ++i)
    if (!is_unique || i == 0 || lines[i].first != lines[i - 1].first)
      text += lines[i].second + '\n';
  return text;
}

TEST_F(SortTest, SortsCompleteLines) {
  for_each_seed(12, [](Random& random) {
    const Files files = random.corpus();
    write_directory("in", files);
    std::vector<std::pair<std::string, std::string>> lines;
    for (const model::Line& line : model::lines(files)) lines.emplace_back(line.text, line.text);
    Strings options = random.generate_tiny_size_options();
    const std::string expected = compute_expected_order(random, options, lines);
    EXPECT_TRUE(wrote(run_sort("in", options), expected));
  });
}

TEST_F(SortTest, KeepsRowsWithEqualColumnsInInputOrder) {
  for_each_seed(16, [](Random& random) {
    const bool is_numeric = random.one_in(2);
    const std::size_t value_count = random.scale(30);
    const auto generate_value = [&] {
      return static_cast<double>(random.below(value_count)) * 2.5 - 20;
    };
    std::string text = "n,b,a\n";
    std::vector<std::pair<std::tuple<double, double, Strings>, std::string>> lines;
    for (std::size_t n = random.scale(3000); n-- > 0;) {
      const double a = generate_value();
      const double b = generate_value();
      const Strings cells{std::format("{}", a), std::format("{}", b)};
      lines.emplace_back(is_numeric ? std::tuple(a, b, Strings{}) : std::tuple(0.0, 0.0, cells),
                         std::format("{},{},{}", n, b, a));
      text += lines.back().second + '\n';
    }
    write_file("in", text);
    Strings options = random.generate_tiny_size_options();
    if (is_numeric) options.emplace_back("--numeric");
    const std::string expected = "n,b,a\n" + compute_expected_order(random, options, lines);
    EXPECT_TRUE(wrote(run_sort("in --column a --column b", options), expected));
  });
}

TEST_F(SortTest, ComparesNumbersExactlyAtAnyLength) {
  const Strings ascending{"",
                          "-1e30",
                          "-10.5",
                          "-10",
                          "-9.99",
                          "-.001",
                          "-0",
                          "0.0",
                          "2E-5",
                          "0.10",
                          "+.1",
                          "007",
                          "70",
                          "7e1",
                          "900719925474099300001",
                          "900719925474099300002"};
  std::string expected;
  std::string text;
  for (const std::string& number : ascending) expected += "x\t" + number + '\n';
  for (const std::size_t i : {15U, 6U, 3U, 12U, 9U, 0U, 14U, 7U, 1U, 13U, 4U, 10U, 2U, 11U, 8U, 5U})
    text += "x\t" + ascending[i] + '\n';
  write_file("in", text);
  EXPECT_TRUE(wrote(run_sort("in --column 2 --numeric"), expected));
}

TEST_F(SortTest, ReportsACellThatIsNotANumber) {
  write_file("in", "1 a\n\n2 b\n3x c\n");
  EXPECT_TRUE(failed(run_sort("in --numeric"), 1, "in, line 4: '3x' in column 1 is not a number"));
}

}  // namespace
}  // namespace millrace::test
