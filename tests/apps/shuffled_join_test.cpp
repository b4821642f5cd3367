#include "commands.hpp"
#include "support/support.hpp"

namespace millrace::test {
namespace {

using ShuffleJoinTest = InTempDirectory;

TEST_F(ShuffleJoinTest, MatchesTheBroadcastJoinInKeyOrder) {
  for_each_seed(12, [](Random& random) {
    const std::size_t key_count = random.scale(40);
    for (const char* name : {"in", "t"}) {
      std::string text = std::format("k,{}\n0,first\n", name);
      for (std::size_t n = random.scale(200); n-- > 0;)
        text += std::format("{},{}\n", random.below(key_count), n);
      write_file(name, text);
    }
    Strings arguments = Strings{"in", "--with", "t:k"} + random.generate_tiny_size_options();
    if (random.one_in(2)) arguments.emplace_back("--inner");
    if (random.one_in(4)) arguments.emplace_back("--distinct");
    const auto get_counters = [] {
      return std::tuple(reported("join 2 (t)", "matched"), reported("join 2 (t)", "missed"),
                        reported("join", "multiplied"));
    };

    auto rows = model::lines(run_job(arguments, apps::join_command()).output);
    const auto broadcast_counters = get_counters();
    std::ranges::stable_sort(rows.begin() + 1, rows.end(), {}, [](const model::Line& row) {
      return row.text.substr(0, row.text.find('\t'));
    });
    std::string expected;
    for (const model::Line& row : rows) expected += row.text + '\n';
    EXPECT_TRUE(wrote(run_job(arguments + Strings{"--shuffle"}, apps::join_command()), expected));
    EXPECT_EQ(get_counters(), broadcast_counters);
  });
}

TEST_F(ShuffleJoinTest, RejectsSeveralTables) {
  write_file("in", "a\n");
  EXPECT_TRUE(
      failed(run_job(model::words("in --with in:1 --with in:1 --shuffle"), apps::join_command()), 2,
             "takes one --with"));
}

}  // namespace
}  // namespace millrace::test
