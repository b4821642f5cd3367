#include <mpi.h>

#include <millrace/embed.hpp>
#include <numeric>

#include "support/support.hpp"

namespace millrace::test {
namespace {

class Iteration : public InTempDirectory {};

/// The numbers below 10,000 as text, from 100 splits.
auto generate_numbers(const Job& job) {
  std::vector<int> splits(100);
  std::iota(splits.begin(), splits.end(), 0);
  return job.source(splits, [](int hundreds, auto& emit) {
    for (int i = 0; i < 100; ++i) emit(std::to_string(100 * hundreds + i));
  });
}

TEST_F(Iteration, KeepsItemsInOrderEvenWhenTheySpill) {
  Strings expected;
  for (int i = 0; i < 10'000; ++i) expected.push_back(std::to_string(i));
  const auto body = [&](Job& job) {
    std::uint64_t mapped_count = 0;
    const auto kept = generate_numbers(job)
                          .map([&](std::string_view text, auto& emit) {
                            ++mapped_count;
                            emit(text);
                          })
                          .keep<std::string_view>();
    EXPECT_EQ(kept.followed_by(kept).collect<std::string_view>(), expected + expected);
    EXPECT_EQ(job.total(mapped_count), expected.size());
  };
  run_on(MPI_COMM_WORLD, body);
  run_on(MPI_COMM_WORLD, body, {"-D", "millrace.run_bytes=1", "-D", "millrace.block_bytes=64"});
}

TEST_F(Iteration, BroadcastsAResultAsATable) {
  run_on(MPI_COMM_WORLD, [](Job& job) {
    const auto table =
        job.broadcast(generate_numbers(job).map([](std::string_view text, auto& emit) {
          emit(text.substr(1), "\"\t\n", text);
        }),
                      {"tail", "odd", "all"});
    const Lookup by_tail = table->as_table("tail", {"all", "odd"});
    std::string found;
    for (Match row = by_tail.find("999"); row; row = row.next()) found += row[0].front();
    EXPECT_EQ(found, "123456789");
    EXPECT_EQ(by_tail.find("42")[1], "\"\t\n");
  });
}

TEST_F(Iteration, Hdf5OutputIsInOrderWhenARankStealsEarlierSplits) {
  std::vector<int> splits(4 * static_cast<std::size_t>(rank_count()));
  std::iota(splits.begin(), splits.end(), 0);
  // The first split runs until another rank has stolen and started the fourth.
  const auto read = [](int split, auto& emit) {
    if (split == 3) File::open_for_writing("stolen");
    while (split == 0 && rank_count() > 1 && !fs::exists("stolen")) emit(-1);
    emit(split);
  };
  const auto make_text = [](int split) {
    return std::string(split == 3 ? 999 : 1, "abc"[split % 3]);
  };
  const auto write = [&](Job& job) {
    job.source(splits, read)
        .map([&](int split, auto& emit) {
          if (split >= 0) emit(split, make_text(split));
        })
        .write({"n", "text"});
  };
  run_on(MPI_COMM_WORLD, write, {"-o", "out.h5"});
  std::vector<std::pair<int, std::string>> expected;
  expected.reserve(splits.size());
  for (const int split : splits) expected.emplace_back(split, make_text(split));
  const auto read_back = [](Job& job) {
    using Pair = std::pair<int, std::string>;
    return job.rows_as<Pair>({"n", "text"}).collect<Pair>();
  };
  EXPECT_EQ(run_on(MPI_COMM_WORLD, read_back, {"out.h5"}), expected);
}

struct Sample {
  std::string_view label;
  std::uint8_t count;
  std::vector<double> weights;
};

TEST_F(Iteration, ReadsRowsIntoAStruct) {
  const auto copy = [](Job& job) { job.rows_as<Sample>({"m", "n", "a", "b"}).write(); };
  write_file("in", "a,b,m,n\n1.5,2,ash,3\n1,,elm,4\n");
  EXPECT_TRUE(wrote(run_job({"in"}, copy), "ash\t3\t1.5\t2\n"));
  EXPECT_EQ(reported("input", "incomplete rows"), 1);
  write_file("in", "a,b,m,n\n1,2,ash,256\n");
  EXPECT_TRUE(failed(run_job({"in"}, copy), 1, "line 2: '256' in column n"));
}

TEST_F(Iteration, RunsOnASubcommunicator) {
  MPI_Comm subcommunicator = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, get_test_rank() % 2, 0, &subcommunicator);
  const std::vector local_items{get_test_rank()};
  std::vector<int> expected;
  for (int rank = get_test_rank() % 2; rank < rank_count(); rank += 2) expected.push_back(rank);
  EXPECT_EQ(
      run_on(subcommunicator, [&](Job& job) { return job.local(local_items).collect<int>(); }),
      expected);
  MPI_Comm_free(&subcommunicator);
}

TEST_F(Iteration, RejectsANullCommunicatorAndAnIntercommunicator) {
  EXPECT_EQ(get_error_message([] { run_on(MPI_COMM_NULL, [](Job&) {}); }),
            "a job cannot run on MPI_COMM_NULL");
  if (rank_count() != 2) return;
  MPI_Comm intercommunicator = MPI_COMM_NULL;
  MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, 1 - get_test_rank(), 0,
                       &intercommunicator);
  EXPECT_TRUE(contains(get_error_message([&] { run_on(intercommunicator, [](Job&) {}); }),
                       "intercommunicator"));
  MPI_Comm_free(&intercommunicator);
}

TEST_F(Iteration, TakesItsOptionsFromAJobConfig) {
  write_file("in", "1;2\n3;4\n");
  write_file("suffix.txt", "!");
  JobConfig config{.inputs = {"in"},
                   .output_path = "out",
                   .part_count = 3,
                   .cache_files = {"suffix.txt#suffix"},
                   .parameters = {{"column", "1"}, {"column", "2"}},
                   .memory_bytes = 64_MiB};
  config.table_options.has_header = true;
  const auto body = [](Job& job) {
    job.rows({"@" + job.param<std::string>("column")})
        .map([&](const Row& row, auto& emit) { emit(row[0], job.cache("suffix").bytes()); })
        .write();
  };
  run_on(MPI_COMM_WORLD, body, config);
  EXPECT_EQ(read_output("out"), "4\t!\n");
  EXPECT_EQ(read_parts("out").size(), 3);

  config.part_count = 0;
  EXPECT_TRUE(contains(get_error_message([&] { run_on(MPI_COMM_WORLD, body, config); }),
                       "--parts must be from 1 to"));
}

TEST_F(Iteration, ThrowsOnAllRanksAndLeavesMpiUsable) {
  const std::vector local_items{1};
  const auto fail_on_last_rank = [&](Job& job) {
    job.local(local_items).for_each([](int) {
      if (is_last_rank()) throw std::runtime_error("injected failure");
    });
    job.total(0);
  };
  EXPECT_EQ(get_error_message([&] { run_on(MPI_COMM_WORLD, fail_on_last_rank); }),
            "injected failure");
  EXPECT_EQ(run_on(MPI_COMM_WORLD, [](Job& job) { return job.total(1); }), rank_count());
}

}  // namespace
}  // namespace millrace::test
