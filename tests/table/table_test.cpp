// Tests plans that only the C++ builder can express, and the validation of plans.
#include "millrace/table.hpp"

#include "support/support.hpp"

namespace millrace::test {
namespace {

class TableTest : public InTempDirectory {
 protected:
  TableTest() {
    write_file("sales.csv", "store,item,qty\ns2,nut,5\ns1,rod,0\ns9,cog,2\ns1,nut,12\ns2,nut,1\n");
    write_file("stores.csv", "store;region;qty\ns1;north;0,5\ns2;south;x\n");
  }

  /// Writes the table that `build` derives from `sales.csv`.
  static Result write_table(const std::function<Table(const Table&)>& build) {
    return run_job({"sales.csv", "-D", "millrace.split_bytes=20"},
                   [&](Job& job) { build(read_table(job)).write(); });
  }

  static plan::Join make_store_join(plan::Join::Strategy strategy = {}) {
    return {.table = {"stores.csv"}, .left_key = "store", .strategy = strategy};
  }
};

TEST_F(TableTest, CopiesLinesWithoutAProjection) {
  EXPECT_TRUE(wrote(
      write_table([](const Table& sales) { return sales.filter("qty > 0").filter("item != nut"); }),
      "store,item,qty\ns9,cog,2\n"));
}

TEST_F(TableTest, SortsAProjectionByAnotherColumn) {
  const auto build = [](const Table& sales) {
    return sales.filter("qty > 1")
        .select({"item", "store"})
        .sort_by({{"qty", plan::SortKey::Collation::numeric}}, true);
  };
  EXPECT_TRUE(wrote(write_table(build), "item\tstore\nnut\ts1\nnut\ts2\ncog\ts9\n"));
}

TEST_F(TableTest, AppliesAFilterBeforeEitherJoinStrategy) {
  for (const auto strategy : {plan::Join::Strategy::broadcast, plan::Join::Strategy::shuffle}) {
    const auto build = [&](const Table& sales) {
      return sales.filter("qty > 0")
          .join(make_store_join(strategy))
          .select({"item", "region"})
          .drop_duplicates();
    };
    EXPECT_TRUE(wrote(write_table(build), "item\tregion\ncog\t\nnut\tnorth\nnut\tsouth\n"));
    EXPECT_EQ(reported("join 2 (stores.csv)", "matched"), 3);
  }
}

TEST_F(TableTest, AggregatesAFullJoinOnACompositeKey) {
  write_file("stock.csv", "shop,part\ns2,nut\ns7,nut\ns7,rod\n");
  for (const auto strategy : {plan::Join::Strategy::broadcast, plan::Join::Strategy::shuffle}) {
    const auto build = [&](const Table& sales) {
      return sales
          .join({{"stock.csv"}, "store,item", "shop,part", plan::Join::Type::full, strategy})
          .group_by({"store"})
          .aggregate({{Measure::count}});
    };
    EXPECT_TRUE(wrote(write_table(build), "store\tcount\ns1\t2\ns2\t2\ns7\t2\ns9\t1\n"));
  }
}

TEST_F(TableTest, ReportsTheInputLineOfAJoinedCell) {
  const auto build = [](const Table& sales) {
    return sales.filter("qty < 5").join(make_store_join()).filter("2.qty > 0");
  };
  EXPECT_TRUE(
      failed(write_table(build), 1, "sales.csv, line 6: 'x' in column qty of stores.csv is not"));
}

TEST_F(TableTest, AggregatesATableThatIsNotTheInput) {
  const auto body = [](Job& job) {
    read_table(job, "sales.csv")
        .group_by({"item"})
        .aggregate({{Measure::max, "qty", "largest"}, {Measure::count}})
        .apply(plan::TopK{.count = 2})
        .write();
  };
  EXPECT_TRUE(
      wrote(run_job({"stores.csv"}, body), "item\tlargest\tcount\nnut\t12\t3\ncog\t2\t1\n"));
}

TEST_F(TableTest, EvaluatesExpressionsInEachOperator) {
  const auto build = [](const Table& sales) {
    return sales.filter("qty > 1 OR item = 'rod'")
        .group_by({"upper(item) AS name"})
        .aggregate({{Measure::count}, {Measure::sum, "qty * 2", "total"}})
        .select({"name, total / count AS mean"});
  };
  EXPECT_TRUE(wrote(write_table(build), "name\tmean\nCOG\t4\nNUT\t17\nROD\t0\n"));
}

TEST_F(TableTest, ComputesStatisticsWithParameters) {
  const auto build = [](const Table& sales) {
    return sales.filter("item = 'nut'")
        .group_by({"item"})
        .aggregate(
            {{.statistic = Measure::quantile, .column = "qty", .fraction = 0.25},
             {.statistic = Measure::corr, .column = "qty", .name = "r", .second_column = "qty"},
             {Measure::count_distinct, "store"}});
  };
  EXPECT_TRUE(wrote(write_table(build), "item\tp25_qty\tr\tdistinct_store\nnut\t3\t1\t2\n"));
  const auto build_invalid = [](const Table& sales) {
    return sales.group_by({}).aggregate(
        {{.statistic = Measure::quantile, .column = "qty", .fraction = 2}});
  };
  EXPECT_TRUE(failed(write_table(build_invalid), 2, "a quantile must be from 0 to 1, not 2"));
}

TEST_F(TableTest, RejectsUnsupportedPlans) {
  const plan::Aggregate count{.calls = {{Measure::count}}};
  const std::vector<std::pair<std::vector<plan::Operator>, std::string>> cases{
      {{count, plan::Filter{"count > 1"}},
       "a filter (operator 2) cannot follow an aggregate (operator 1)"},
      {{make_store_join(plan::Join::Strategy::shuffle), make_store_join()},
       "a join (operator 2) cannot follow a shuffle join (operator 1)"},
      {{plan::TopK{}}, "a top-k must follow an aggregate"},
      {{count, plan::TopK{.count = 1, .call_index = 1}}, "the call_index 1"},
      {{plan::Aggregate{}}, "at least one statistic"},
      {{plan::Project{}}, "at least one column"},
      {{plan::Join{}}, "the path of a table"}};
  for (const auto& [operators, message] : cases) {
    const auto body = [&](Job& job) { execute_plan(job, {.operators = operators}); };
    EXPECT_TRUE(failed(run_job({"sales.csv"}, body), 2, message));
  }
}

}  // namespace
}  // namespace millrace::test
