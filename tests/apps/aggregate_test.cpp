#include "commands.hpp"
#include "support/support.hpp"

namespace millrace::test {
namespace {

class AggregateTest : public InTempDirectory {
 protected:
  /// `options` are separated by spaces. Nearly every row is a split.
  static Result run_aggregate(std::string_view table, std::string_view options) {
    write_file("in", table);
    return run_job(Strings{"in", "-D", "millrace.split_bytes=16"} + model::words(options),
                   apps::aggregate_command());
  }
};

TEST_F(AggregateTest, ComputesEachMeasureAndSkipsEmptyCells) {
  const auto* const table = "k,v\nb,1\na,0.1\nb,\nb, 4\na,0.2\nc,\n,7\n";
  EXPECT_TRUE(wrote(run_aggregate(table, "--by k --mean v --count --sum v --min v --max v"),
                    "k\tcount\tsum_v\tmin_v\tmax_v\tmean_v\n\t1\t7\t7\t7\t7\n"
                    "a\t2\t0.30000000000000004\t0.1\t0.2\t0.15000000000000002\n"
                    "b\t3\t5\t1\t4\t2.5\nc\t1\t\t\t\t\n"));
  EXPECT_EQ(reported("aggregate", "empty cells"), 2);
  EXPECT_TRUE(wrote(run_aggregate(table, "--count --sum v --where k=z"), "count\tsum_v\n0\t\n"));
  EXPECT_TRUE(wrote(run_aggregate("a 1\nb 2\na 3\n", "--by 1 --sum 2"), "a\t4\nb\t2\n"));
  EXPECT_TRUE(wrote(run_aggregate("a 1\nb 2\na 3\n", "--count"), "3\n"));
}

TEST_F(AggregateTest, SumsExactly) {
  EXPECT_TRUE(wrote(run_aggregate("i,x\n9223372036854775807,1e100\n9223372036854775807,0.5\n"
                                  "9223372036854775807,-1e100\n",
                                  "--sum i --sum x"),
                    "sum_i\tsum_x\n27670116110564327421\t0.5\n"));
}

TEST_F(AggregateTest, SortsNumericKeysByValueAndKeepsTheirText) {
  const Strings keys = model::words(
      "-1e30 -12345678901234567890 -10 -9.5 -9 -0.25 0 -0 0.5 7 007 7.0 7.25 10 1e2 "
      "12345678901234567890 12345678901234567891 1-2 a");
  std::string table = "k,j\n";
  std::string expected = "k\tj\tcount\n";
  for (const std::string& key : keys) {
    table.insert(4, std::format("{0},10\n{0},9\n", key));
    expected += std::format("{0}\t9\t1\n{0}\t10\t1\n", key);
  }
  EXPECT_TRUE(wrote(run_aggregate(table, "--by k,j"), expected));
}

TEST_F(AggregateTest, BinsAtDecimalEdges) {
  const auto* const table = "x,n\n0.3,-1\n0.7,0\n0.29999,9\n-0.1,10\n-0.11,-10\n,-11\n";
  EXPECT_TRUE(wrote(run_aggregate(table, "--bin x:0.1"),
                    "x\tcount\n-0.2\t1\n-0.1\t1\n0.2\t1\n0.3\t1\n0.7\t1\n"));
  EXPECT_TRUE(wrote(run_aggregate(table, "--bin n:10"), "n\tcount\n-20\t1\n-10\t2\n0\t2\n10\t1\n"));
  EXPECT_TRUE(failed(run_aggregate("x\n1e30\n", "--bin x:0.1"), 1, "line 2: '1e30' in column x"));
  EXPECT_TRUE(failed(run_aggregate(table, "--bin x:0"), 2, "the bin width of column x"));
}

TEST_F(AggregateTest, SelectsRows) {
  const auto count_rows = [](const std::string& conditions) {
    return run_aggregate("k,v\na,9\nb,10\nb,10.0\nc,\nd,lost\n", conditions);
  };
  EXPECT_TRUE(wrote(count_rows("--where v=10"), "count\n2\n"));
  EXPECT_TRUE(wrote(count_rows("--where v='10'"), "count\n1\n"));
  EXPECT_TRUE(wrote(count_rows("--where v!=10"), "count\n2\n"));
  EXPECT_TRUE(wrote(count_rows("--where v="), "count\n1\n"));
  EXPECT_TRUE(wrote(count_rows("--where k<d --where v>=9.5 --sum v"), "sum_v\n20\n"));
  EXPECT_TRUE(
      failed(count_rows("--where k>a --where v<10"), 1, "line 6: 'lost' in column v is not a"));
  EXPECT_TRUE(failed(count_rows("--where v+"), 2, "syntax error"));
}

TEST_F(AggregateTest, SelectsTheTopGroupsOfEachPartition) {
  const auto* const log =
      "time,url,status\n05-02T1,/a,200\n05-01T2,/c,200\n05-01T3,/b,200\n05-01T4,/c,200\n"
      "05-01T5,/a,404\n05-01T6,/a,404\n05-01T7,/d,200\n";
  EXPECT_TRUE(wrote(run_aggregate(log, "--where status=200 --by time:1-5,url --top 2 --per time"),
                    "time\turl\tcount\n05-01\t/c\t2\n05-01\t/b\t1\n05-02\t/a\t1\n"));
  EXPECT_TRUE(wrote(run_aggregate(log, "--by url --min status --count --top 1"),
                    "url\tcount\tmin_status\n/a\t3\t200\n"));
  EXPECT_TRUE(failed(run_aggregate(log, "--by url --top 1 --per time"), 2,
                     "column time is not a group key"));
}

TEST_F(AggregateTest, JoinsBeforeGrouping) {
  write_file("mills", "mill;river;fall\nash;wye;1,5\nelm;wye;2\nelm;usk;0,25\n");
  const auto* const sacks = "mill,sacks\nash,1\nelm,10\noak,100\nash,1000\n";
  EXPECT_TRUE(wrote(run_aggregate(sacks, "--with mills:mill --by river --sum sacks --sum fall"),
                    "river\tsum_sacks\tsum_fall\n\t100\t\nusk\t10\t0.25\nwye\t1011\t5\n"));
  EXPECT_TRUE(wrote(run_aggregate(sacks, "--with mills:mill --where fall<2 --by mill --max sacks"),
                    "mill\tmax_sacks\nash\t1000\nelm\t10\n"));
}

TEST_F(AggregateTest, ReadsDecimalCommas) {
  EXPECT_TRUE(wrote(run_aggregate("k;v\na;1,5\na;2,25\n", "--sum v"), "sum_v\n3.75\n"));
  EXPECT_TRUE(wrote(run_aggregate("k;v\na;10,5\na;2,25\n", "--where v>9,5"), "count\n1\n"));
  EXPECT_TRUE(wrote(run_aggregate("k;v\na;1.5\n", "--sum v"), "sum_v\n1.5\n"));
  EXPECT_TRUE(wrote(run_aggregate("k;v\na;1,5\na;1.234\n", "--sum v"), "sum_v\n1235.5\n"));
  EXPECT_TRUE(failed(run_aggregate("k;v\na;1,5\na;1.23\n", "--sum v"), 1, "line 3: '1.23'"));
  EXPECT_TRUE(failed(run_aggregate("k\tv\na\t1,5\n", "--sum v"), 1, "--decimal"));
  EXPECT_TRUE(wrote(run_aggregate("k\tv\na\t1,5\n", "--sum v --decimal comma"), "sum_v\n1.5\n"));
}

TEST_F(AggregateTest, MergesSpilledHashTables) {
  std::string table;
  std::map<int, std::pair<int, double>> groups;
  for (int row = 0; row < 9000; ++row) {
    const int key = row * 7919 % 3001 - 1500;
    table += std::format("{},{}\n", key, row / 8.0);
    groups[key] = {groups[key].first + 1, groups[key].second + row / 8.0};
  }
  std::string expected;
  for (const auto& [key, group] : groups)
    expected += std::format("{}\t{}\t{}\n", key, group.first, group.second);
  EXPECT_TRUE(wrote(run_aggregate(table,
                                  "--by 1 --count --sum 2 -D millrace.split_bytes=20000 "
                                  "-D millrace.table_bytes=50000 -D millrace.run_bytes=1"),
                    expected));
}

}  // namespace
}  // namespace millrace::test
