#include "support/support.hpp"

namespace millrace::test {
namespace {

class JobMetrics : public InTempDirectory {};

TEST_F(JobMetrics, FormatHotKeysByTheirTypes) {
  write_file("in", "a b b c b\nb a\n");
  const Result result = run_job({"in", "--report-keys"}, [](Job& job) {
    using Key = std::tuple<std::string_view, double>;
    job.lines()
        .map<Key, int>([](const Line& line, auto& emit) {
          for (const std::string_view word : line.words()) {
            emit({word, 0.5}, word == "c" ? -900 : 300);
            emit({word, 0.5}, -1);
          }
        })
        .partition_by(2, [](const Key& key) { return std::get<0>(key) == "a" ? 1 : 0; })
        .reduce(std::plus{})
        .map([](const Key&, int sum, auto& emit) { emit(sum); })
        .write();
  });
  EXPECT_TRUE(wrote(result, "1196\n-901\n598\n"));
  const std::string report = read_file("out/_report.json");
  EXPECT_TRUE(contains(report, R"x("count":3,"weighed_by":"sum","total_weight":1794,)x"
                               R"x("heaviest":[{"key":"(\"b\", 0.5)","weight":1196,)x"));
  EXPECT_TRUE(contains(report, R"x({"key":"(\"a\", 0.5)","weight":598,)x"));
}

TEST_F(JobMetrics, HaveBoundedSizeInALongLoop) {
  write_file("in", "a b b\n");
  const Result result = run_job({"in"}, [](Job& job) {
    const std::vector<int> items{1};
    for (int iteration = 0; iteration < 10'000; ++iteration) job.local(items).for_each([](int) {});
    count_words(job);
  });
  EXPECT_TRUE(wrote(result, "a\t1\nb\t2\n"));
  const std::string report = read_file("out/_report.json");
  EXPECT_TRUE(contains(
      report, R"({"first":10001,"last":10001,"keys":{"stage":10001,"redacted":true,"count":2,)"));
  EXPECT_LT(report.size(), 10'000 + 5'000 * rank_count());
}

}  // namespace
}  // namespace millrace::test
