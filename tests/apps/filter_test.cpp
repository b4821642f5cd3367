#include "commands.hpp"
#include "support/support.hpp"

namespace millrace::test {
namespace {

class FilterTest : public InTempDirectory {
 protected:
  static Result run_filter(std::string_view input, std::string_view keys,
                           const Strings& options = {}) {
    write_file("in", input);
    write_file("keys", keys);
    return run_job(Strings{"in", "--keys", "keys"} + options, apps::filter_command());
  }
};

/// Random rows whose second column starts with a key, and a list of some of the keys.
struct KeyedRows {
  struct Row {
    std::string cell;
    std::string line;
    bool is_listed;
  };

  KeyedRows(Random& random, char separator, bool has_suffixes) {
    const Strings keys = random.vocabulary(random.scale(100));
    std::set<std::string> listed{keys.front()};
    for (const std::string& key : keys)
      if (random.one_in(2)) listed.insert(key);
    for (const std::string& key : listed) list += key + random.pick({"\n", "\r\n", " \n\n"});

    for (std::size_t number = random.scale(700); number-- > 0;) {
      const std::string key = rows.empty() ? keys.front() : random.pick(keys);
      const std::string cell = key + (has_suffixes ? random.pick({"", "_", "_1", "_0_1"}) : "");
      rows.push_back({cell, model::row({std::to_string(number), cell, " z"}, separator),
                      listed.contains(key)});
      text += rows.back().line + (random.one_in(9) ? "\n" : "");
    }
  }

  std::vector<Row> rows;
  std::string text;
  std::string list;
};

TEST_F(FilterTest, MatchesTheModelForAllOptions) {
  for_each_seed(24, [](Random& random) {
    Strings options = random.generate_tiny_size_options();
    const auto add_randomly = [&](const Strings& option) {
      const bool is_added = random.one_in(2);
      if (is_added) options = options + option;
      return is_added;
    };
    const bool is_inverted = add_randomly({"--invert"});
    const bool is_sorted = add_randomly({"--sorted"});
    const bool is_named = add_randomly({"--column", "key"});
    if (!is_named) options = options + Strings{"--column", "2"};
    const char separator = add_randomly({"--delimiter", "comma"}) ? ',' : '\t';
    KeyedRows sample(random, separator, add_randomly({"--until", "_"}));
    const std::string header = is_named ? model::row({"n", "key", "suffix"}, separator) : "";

    if (is_sorted) std::ranges::stable_sort(sample.rows, {}, &KeyedRows::Row::cell);
    std::string expected = header;
    for (const KeyedRows::Row& row : sample.rows)
      if (row.is_listed != is_inverted) expected += row.line;
    EXPECT_TRUE(wrote(run_filter(header + sample.text, sample.list, options), expected));
    const auto matched = std::ranges::count_if(sample.rows, &KeyedRows::Row::is_listed);
    EXPECT_EQ(reported("filter", "matched"), matched);
    EXPECT_EQ(reported("filter", "missed"), std::ssize(sample.rows) - matched);
  });
}

TEST_F(FilterTest, MatchesKeysAsTrimmedText) {
  EXPECT_TRUE(wrote(run_filter("7\ta\n007\tb\n 007 \tc\n7.0\td\n\te\n", "\u00A0007\n\n"),
                    "007\tb\n 007 \tc\n"));
}

TEST_F(FilterTest, TruncatesKeysAtANamedOrMultibyteCharacter) {
  EXPECT_TRUE(wrote(run_filter("a:b\tx\nab\ty\n", "a\n", {"--until", "colon"}), "a:b\tx\n"));
  EXPECT_TRUE(wrote(run_filter("a b\tx\nab\ty\n", "a\n", {"--until", "blank"}), "a b\tx\n"));
  EXPECT_TRUE(wrote(run_filter("水、车\n水。车\n", "水\n", {"--until", "、"}), "水、车\n"));
  EXPECT_TRUE(failed(run_filter("a\n", "a\n", {"--until", ""}), 2, "--until needs a character"));
}

TEST_F(FilterTest, TreatsTextAboveNumbersAsAHeader) {
  const auto* const text = "id\n1\n2\n";
  EXPECT_TRUE(wrote(run_filter(text, "2\n"), "id\n2\n"));
  EXPECT_TRUE(wrote(run_filter(text, "2\n", {"--header"}), "id\n2\n"));
  EXPECT_TRUE(wrote(run_filter(text, "2\n", {"--no-header"}), "2\n"));
}

TEST_F(FilterTest, AcceptsEmptyFiles) {
  EXPECT_TRUE(wrote(run_filter("", "a\n", {"--column", "name"}), ""));
  EXPECT_TRUE(wrote(run_filter("a\n", "", {"--invert"}), "a\n"));
}

TEST_F(FilterTest, ReportsTheLineThatLacksTheColumn) {
  const Strings options{"--column", "2", "-D", "millrace.split_bytes=2"};
  EXPECT_TRUE(
      failed(run_filter("a\tb\n\nc\td\ne\n", "b\n", options), 1, "in, line 4: no column '2'"));
}

}  // namespace
}  // namespace millrace::test
