// A job that fails and is resumed repeatedly has the same result as an uninterrupted one.
#include "checkpoint/programs/shapes.hpp"
#include "support/support.hpp"

namespace millrace::test {
namespace {

std::uint64_t sum_over_ranks(std::uint64_t local_value) {
  std::uint64_t sum = 0;
  for (const std::string& text : all_gather_strings(std::to_string(local_value)))
    sum += std::stoull(text);
  return sum;
}

class Resume : public InTempDirectory, public testing::WithParamInterface<std::size_t> {
 protected:
  ~Resume() override {
    on_item = [] {};
  }

  /// Runs the job, which fails when a rank exceeds `item_limit` items.
  Result run_attempt(const Strings& arguments, std::uint64_t item_limit = UINT64_MAX) {
    std::uint64_t item_count = 0;
    on_item = [&] {
      if (++item_count > item_limit) throw Error("injected failure");
    };
    Result result = run_job(arguments, get_job_shapes()[GetParam()]);
    item_count_ = sum_over_ranks(item_count);
    return result;
  }

  /// The items that the last attempt processed on all ranks.
  std::uint64_t item_count_ = 0;
};

INSTANTIATE_TEST_SUITE_P(, Resume, testing::Range<std::size_t>(0, get_job_shapes().size()),
                         [](const auto& shape) { return get_job_shapes()[shape.param].name; });

/// The rows of an output in any format.
std::string read_rows(const std::string& path) {
  if (!path.ends_with(".h5")) return run_job({path}, copy_lines).output;
  return run_job({path + ":/"},
                 [](Job& job) {
                   job.rows({"key", "value"})
                       .map([](const Row& row, auto& emit) { emit(row[0], row[1]); })
                       .write();
                 })
      .output;
}

Strings read_report_counters() {
  Strings counts;
  for (const auto& [group, name] : {std::pair("test", "words"), std::pair("test", "groups"),
                                    std::pair("input", "lines"), std::pair("input", "bytes")})
    counts.push_back(std::to_string(reported(group, name)));
  return counts;
}

Strings make_words(Random& random, std::size_t count) {
  Strings words;
  while (words.size() < count) words.push_back(random.bytes(random.scale(20), "abc"));
  return words;
}

TEST_P(Resume, GivesTheSameBytesAndCounters) {
  for_each_seed(3, [&](Random& seed_generator) {
    Random random(seed_generator.bits() + GetParam());
    const Strings words = make_words(random, 60);
    write_directory("in",
                    {{"a", random.text(words, 25)}, {"b", ""}, {"c", random.text(words, 15)}});
    const Strings options =
        Strings{"in", "--overwrite",
                "-D", "millrace.split_bytes=150",
                "-D", std::format("millrace.block_bytes={}", 16 + random.scale(300)),
                "-D", std::format("millrace.run_bytes={}", random.scale(1 << 14)),
                "-D", std::format("millrace.table_bytes={}", random.scale(1 << 16)),
                "-D", std::format("millrace.merge_bytes={}", random.scale(1 << 12))};
    const std::string path =
        random.pick({"out", "out", "parts", "compressed", "one.tsv", "one.h5"});
    const bool has_partitions = GetParam() >= 4 && GetParam() <= 6;
    Strings arguments = options + Strings{"-o", path};
    if (path == "parts" && !has_partitions) arguments = arguments + Strings{"--parts", "3"};
    if (path == "compressed") arguments = arguments + Strings{"--compress", "gz"};
    const auto read_result = [&] {
      const Strings parts = path == "out" && has_partitions ? read_parts(path) : Strings();
      const Strings counts = path == "out" ? read_report_counters() : Strings();
      return parts + counts + Strings{read_rows(path)};
    };

    ASSERT_EQ(run_attempt(arguments).status, 0);
    const std::uint64_t item_limit = item_count_ / static_cast<unsigned>(rank_count()) / 3 + 1;
    const Strings expected = read_result();
    arguments = arguments + Strings{"--checkpoint-every", "0"};
    for (int failures = 0; failures < 4; ++failures) {
      const Result result = run_attempt(arguments, 1 + random.below(item_limit));
      if (result.status == 0) break;
      ASSERT_TRUE(failed(result, 1, "injected failure"));
    }
    ASSERT_EQ(run_attempt(arguments).message, "");
    EXPECT_EQ(read_result(), expected) << path;
    EXPECT_FALSE(fs::exists("." + path + ".millrace"));
  });
}

TEST_P(Resume, FinishesInAChainOfShortAttempts) {
  Random random(1);
  write_directory("in", {{"a", random.text(make_words(random, 150), 40)}});
  const Strings arguments{"in", "-D", "millrace.split_bytes=60", "-D", "millrace.block_bytes=16"};
  const Result baseline = run_attempt(arguments);
  const std::uint64_t item_limit = item_count_ / 5 + 1;
  const std::uint64_t total_item_count = item_count_;
  Result result{.status = 1, .output = "", .message = ""};
  int attempts = 0;
  for (; result.status != 0 && attempts < 30; ++attempts)
    result = run_attempt(arguments + Strings{"--checkpoint-every", "0"}, item_limit);
  EXPECT_TRUE(wrote(result, baseline.output));
  EXPECT_LT(item_count_, total_item_count);
  EXPECT_TRUE(contains(reported_notes(), "resuming from"));
}

}  // namespace
}  // namespace millrace::test
