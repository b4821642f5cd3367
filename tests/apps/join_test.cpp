#include "commands.hpp"
#include "support/support.hpp"

namespace millrace::test {
namespace {

using Rows = std::vector<Strings>;

class JoinTest : public InTempDirectory {
 protected:
  JoinTest() {
    write_file("in", "id,mill,kind\n1,ash,w\n2,elm,x\n");
    write_file("mills", "river\tmill\twheels\nwye\tash\t3\n");
    write_file("kinds", "w;water\nx;wind\n");
  }

  /// `options` are separated by spaces.
  static Result run_join(std::string_view options) {
    return run_job(model::words(options), apps::join_command());
  }
};

Rows generate_rows(Random& random, std::size_t count, std::size_t width, const Strings& cells) {
  Rows rows(count, Strings(width));
  for (Strings& row : rows) std::ranges::generate(row, [&] { return random.pick(cells); });
  return rows;
}

void write_table(const std::string& path, const Rows& rows) {
  std::string text;
  for (const Strings& row : rows) text += model::row(row, ',');
  write_file(path, text);
}

/// Adds the second column of the rows of `table` whose first equals `column`.
Rows compute_expected_join(const Rows& rows, std::size_t column, const Rows& table, bool is_inner) {
  Rows joined;
  for (const Strings& row : rows) {
    const std::size_t previous_size = joined.size();
    for (const Strings& other : table)
      if (!row[column].empty() && other[0] == row[column])
        joined.push_back(row + Strings{other[1]});
    if (joined.size() == previous_size && !is_inner) joined.push_back(row + Strings{""});
  }
  return joined;
}

/// The tables have quoting, and so the output must not start a field with a literal quote.
std::string format_expected_rows(const Rows& rows) {
  std::string text;
  for (const Strings& row : rows) {
    for (const std::string& field : row)
      text += (field.starts_with('"') ? model::quoted(field) : field) + '\t';
    text.back() = '\n';
  }
  return text;
}

TEST_F(JoinTest, MatchesTheModelForAllOptions) {
  for_each_seed(24, [](Random& random) {
    const Strings cells = random.vocabulary(20 + random.scale(100));
    const Rows input = generate_rows(random, random.scale(600), 3, cells);
    Rows second = generate_rows(random, random.scale(60), 2, cells);
    Rows third = generate_rows(random, random.scale(60), 2, cells);
    // Prevents the warning that no row matches.
    second.push_back({input[0][0], "hit"});
    third.push_back({input[0][1], "hit"});

    const bool is_named = random.one_in(2);
    const auto add_header = [&](const Strings& header, Rows rows) {
      if (is_named) rows.insert(rows.begin(), header);
      return rows;
    };
    write_table("in", add_header({"a", "b", "c"}, input));
    write_table("t2", add_header({"a", "d"}, second));
    write_table("t3", add_header({"key", "e"}, third));
    Strings arguments =
        random.generate_tiny_size_options() +
        model::words(is_named ? "in --with t2:a --with t3:b=key" : "in --with t2:1 --with t3:2");
    const bool is_inner = random.one_in(2);
    if (is_inner) arguments.emplace_back("--inner");

    Rows rows = compute_expected_join(compute_expected_join(input, 0, second, is_inner), 1, third,
                                      is_inner);
    Strings header{"a", "b", "c", "d", "e"};
    if (random.one_in(2)) {
      arguments = arguments + Strings{"--select", is_named ? "e,a,2.d" : "3.2,1,2.2"};
      header = {"e", "a", "d"};
      for (Strings& row : rows) row = {row[4], row[0], row[3]};
    }
    if (random.one_in(2)) {
      arguments.emplace_back("--distinct");
      const std::set<Strings> distinct(rows.begin(), rows.end());
      rows.assign(distinct.begin(), distinct.end());
    }
    EXPECT_TRUE(wrote(run_job(arguments, apps::join_command()),
                      format_expected_rows(add_header(header, rows))));
  });
}

TEST_F(JoinTest, CountsMatchedMissedAndMultipliedRows) {
  write_file("in", "a\nb\nc\na\n 007\n7\n");
  write_file("t", "a,x\nb,y\na,z\n007 ,q\n");
  EXPECT_TRUE(wrote(run_join("in --with t:1"), "a\tx\na\tz\nb\ty\nc\t\na\tx\na\tz\n007\tq\n7\t\n"));
  EXPECT_EQ(reported("join 2 (t)", "matched"), 4);
  EXPECT_EQ(reported("join 2 (t)", "missed"), 2);
  EXPECT_EQ(reported("join", "multiplied"), 2);
}

TEST_F(JoinTest, MixesNamedAndNumberedTables) {
  EXPECT_TRUE(wrote(run_join("in --with mills:mill --with kinds:kind=1"),
                    "id\tmill\tkind\triver\twheels\t3.2\n1\tash\tw\twye\t3\twater\n"
                    "2\telm\tx\t\t\twind\n"));
  EXPECT_TRUE(contains(reported_notes(), "kinds: separator semicolon, no header"));
}

TEST_F(JoinTest, AppliesTableOptionsToTheFileBeforeThem) {
  write_file("in", "k:v\n1:a,b\n");
  write_file("t", "size#id\n9#1\n");
  EXPECT_TRUE(wrote(run_join("in --header --delimiter colon --with t:1=2 --delimiter # --header"),
                    "k\tv\tsize\n1\ta,b\t9\n"));
  EXPECT_TRUE(
      failed(run_join("in --header --delimiter colon --with t:1=id"), 1, "t has no column 'id'"));
}

TEST_F(JoinTest, ReadsInputsWhoseColumnsAreInOtherOrders) {
  write_file("more", "kind|id|mill\nx|3|ash\n");
  EXPECT_TRUE(wrote(run_join("in more --with mills:mill --inner"),
                    "id\tmill\tkind\triver\twheels\n1\tash\tw\twye\t3\n3\tash\tx\twye\t3\n"));
  EXPECT_TRUE(wrote(run_join("in more --with mills:mill --inner --select @file,2.@file,id"),
                    "@file\t@file\tid\nin\tmills\t1\nmore\tmills\t3\n"));
}

TEST_F(JoinTest, AcceptsATableWhosePathHasColonsOrEqualSigns) {
  const Strings paths{"day=1/t", "10:30/t", "a=b", "10:30/a=b"};
  for (const std::string& path : paths) write_file(path, "mill,a:b,km/h\nash,ash,ash\n");
  for (const auto& path : paths + Strings{"file://" + fs::absolute("day=1/t").string()}) {
    for (const auto* key : {":mill", ":mill=1", ":mill=a:b", ":mill=km/h"}) {
      const Strings arguments{"in", "--with", path + key, "--inner", "--select", "id"};
      EXPECT_TRUE(wrote(run_job(arguments, apps::join_command()), "id\n1\n")) << path << key;
    }
  }
}

TEST_F(JoinTest, AcceptsEmptyFiles) {
  write_file("empty", "");
  EXPECT_TRUE(wrote(run_join("empty --with mills:mill --select id,river"), "id\triver\n"));
  EXPECT_TRUE(wrote(run_join("in --with empty:mill --select id,river"), "id\triver\n1\t\n2\t\n"));
  EXPECT_TRUE(wrote(run_join("empty --with kinds:1"), ""));
}

TEST_F(JoinTest, ReadsItsOutputAsInputAndAsATable) {
  const std::string first = "id\triver\n1\twye\n2\t\n";
  EXPECT_TRUE(wrote(run_join("in --with mills:mill --select id,river -o r --parts 4"), first));
  EXPECT_TRUE(wrote(run_join("r --with r:id --select id,2.river"), first));
}

TEST_F(JoinTest, ReportsTheLineOfARowWithTooManyFields) {
  write_file("wide", "mill,x\nash,1\nelm,2,3\n");
  EXPECT_TRUE(failed(run_join("in --with wide:mill"), 1, "wide, line 3: 3 fields"));
  EXPECT_TRUE(failed(run_join("wide --with mills:mill"), 1, "wide, line 3: 3 fields"));
}

TEST_F(JoinTest, RejectsInvalidColumnReferences) {
  for (const auto* table : {"mills", "mills:", ":mill", "mills:=mill", "mills:mill="})
    EXPECT_TRUE(failed(run_join("in --with "s + table), 2, "--with takes FILE:COL")) << table;
  EXPECT_TRUE(failed(run_join("in"), 2, "--with is required"));
  EXPECT_TRUE(failed(run_join("in --with absent:1"), 1, "cannot open absent"));
  EXPECT_TRUE(failed(run_join("in --with mills:id"), 1, "mills has no column 'id'"));
  EXPECT_TRUE(failed(run_join("in --with mills:mill --select x"), 1, "no file has a column 'x'"));
  EXPECT_TRUE(
      failed(run_join("in --with mills:mill --select 3.1"), 2, "the files are numbered 1 to 2"));
  for (const auto* columns : {"id,", "2."})
    EXPECT_TRUE(failed(run_join("in --with mills:mill --select "s + columns), 2,
                       "a column reference is empty"));
  EXPECT_TRUE(failed(run_join("in --with in:id --select kind"), 2, "select 1.kind or 2.kind"));
}

}  // namespace
}  // namespace millrace::test
