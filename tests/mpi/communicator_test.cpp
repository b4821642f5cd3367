#include <thread>

#include "millrace/mpi/launcher/open_mpi.hpp"
#include "millrace/mpi/task_queue.hpp"
#include "support/support.hpp"

namespace millrace::test {
namespace {

/// Runs `work` as a job would: a rank that throws an Error fails with status 1.
JobResult run_with_communicator(const std::function<void(Communicator&)>& work) {
  Communicator communicator;
  JobResult local;
  try {
    work(communicator);
  } catch (const Error& error) {
    local = {1, error.what()};
  } catch (const PeerFailed&) {
    local = {};
  }
  const std::optional<JobResult> agreed_result = communicator.finish(local);
  if (!agreed_result) Communicator::abort(1);
  return *agreed_result;
}

void expect_success(const std::function<void(Communicator&)>& work) {
  EXPECT_EQ(run_with_communicator(work).message, "");
}

/// Collective: the `acquired` tasks of all ranks, sorted.
std::vector<std::uint64_t> gather_acquired_tasks(const std::vector<std::uint64_t>& acquired) {
  std::vector<std::uint64_t> all;
  for (const std::string& message : all_gather_strings(serialize(acquired)))
    for (const std::uint64_t task : deserialize<std::vector<std::uint64_t>>(message))
      all.push_back(task);
  std::ranges::sort(all);
  return all;
}

std::vector<std::uint64_t> make_task_sequence(std::uint64_t count) {
  std::vector<std::uint64_t> tasks;
  while (tasks.size() < count) tasks.push_back(tasks.size());
  return tasks;
}

TEST(Communicator, BroadcastsInRounds) {
  for (const std::size_t size : {0U, 1U, 7U, 8U, 1000U}) {
    expect_success([&](Communicator& communicator) {
      const std::string text = Random(size).bytes(size, "abc\0"sv);
      communicator.get_exchange().set_message_limit(7);
      EXPECT_EQ(
          communicator.from_root([&] { return get_test_rank() == 0 ? text : "not the root"; }),
          text);
    });
  }
}

TEST(Communicator, GathersInRankOrderAndSums) {
  expect_success([](Communicator& communicator) {
    const std::string local(static_cast<std::size_t>(get_test_rank()), 'x');
    const Strings all = all_gather_strings(local);
    EXPECT_EQ(communicator.gather(local), communicator.is_root() ? all : Strings{});
    EXPECT_EQ(communicator.all_reduce_sum(std::uint64_t{1} << (40 + get_test_rank())),
              ((std::uint64_t{1} << rank_count()) - 1) << 40);
  });
}

TEST(Communicator, ExchangesUnevenAndEmptyStreams) {
  for_each_seed(20, [](Random& random) {
    Strings sent;
    Strings expected;
    for (int source = 0; source < rank_count(); ++source) {
      for (int destination = 0; destination < rank_count(); ++destination) {
        const std::string text = random.bytes(random.one_in(3) ? 0 : random.scale(500), "ab\0"sv);
        if (source == get_test_rank()) sent.push_back(text);
        if (destination == get_test_rank()) expected.push_back(text);
      }
    }
    expect_success([&](Communicator& communicator) {
      communicator.get_exchange().set_message_limit(random.scale(500));
      EXPECT_EQ(communicator.exchange(sent), expected);
    });
  });
}

TEST(Communicator, RespectsTheMessageLimit) {
  expect_success([](Communicator& communicator) {
    std::size_t largest = 0;
    communicator.get_exchange().set_message_limit(16);
    communicator.exchange(
        std::vector<std::uint64_t>(static_cast<std::size_t>(rank_count()), 100),
        [](std::size_t, std::span<char> bytes) { std::ranges::fill(bytes, 'x'); },
        [&](std::size_t, std::string_view bytes) { largest = std::max(largest, bytes.size()); });
    EXPECT_EQ(largest, 16U);
  });
}

TEST(TaskQueue, ReturnsEachTaskOnceInEveryEpoch) {
  for_each_seed(15, [](Random& random) {
    std::vector<std::uint64_t> acquired;
    std::uint64_t total = 0;
    expect_success([&](Communicator& communicator) {
      for (int epoch = 0; epoch < 3; ++epoch) {
        TaskRange local;
        for (int rank = 0; rank < rank_count(); ++rank) {
          const std::uint64_t begin = std::exchange(total, total + random.scale(200) - 1);
          if (rank == get_test_rank()) local = {begin, total};
        }
        communicator.get_task_queue().seed_tasks(local);
        while (const auto task = communicator.get_task_queue().acquire_task())
          acquired.push_back(*task);
      }
    });
    EXPECT_EQ(gather_acquired_tasks(acquired), make_task_sequence(total));
  });
}

TEST(TaskQueue, StealsFromASlowRank) {
  constexpr std::uint64_t total = 200;
  for (const int slow_rank : std::set{0, rank_count() - 1}) {
    const bool is_slow = get_test_rank() == slow_rank && rank_count() > 1;
    std::vector<std::uint64_t> acquired;
    expect_success([&](Communicator& communicator) {
      communicator.get_task_queue().seed_tasks({0, get_test_rank() == slow_rank ? total : 0});
      while (const auto task = communicator.get_task_queue().acquire_task()) {
        acquired.push_back(*task);
        if (is_slow) std::this_thread::sleep_for(20ms);
      }
    });
    EXPECT_EQ(gather_acquired_tasks(acquired), make_task_sequence(total));
    EXPECT_TRUE(!is_slow || acquired.size() < total / 2) << acquired.size();
  }
}

TEST(TaskQueue, DoesNotWaitForRanksThatHaveEndedTheEpoch) {
  std::vector<std::uint64_t> acquired;
  expect_success([&](Communicator& communicator) {
    const auto acquire_all = [&] {
      while (const auto task = communicator.get_task_queue().acquire_task())
        acquired.push_back(*task);
    };
    communicator.get_task_queue().seed_tasks({0, is_last_rank() ? 10U : 0U});
    if (get_test_rank() != 0) acquire_all();
    communicator.barrier();
    run_on_root(acquire_all);  // The other ranks handle no messages meanwhile.
  });
  EXPECT_EQ(gather_acquired_tasks(acquired), make_task_sequence(10));
}

TEST(Failure, PropagatesToRanksInAnyBlockingCall) {
  const std::vector<std::function<void(Communicator&)>> waits{
      [](Communicator& /*communicator*/) {},
      [](Communicator& communicator) { communicator.barrier(); },
      [](Communicator& communicator) { communicator.all_reduce_sum(1); },
      [](Communicator& communicator) { communicator.from_root([] { return 1; }); },
      [](Communicator& communicator) { communicator.gather(1); },
      [](Communicator& communicator) { communicator.get_task_queue().seed_tasks({}); },
      [](Communicator& communicator) {
        while (true) communicator.poll();
      }};
  for (int failing_rank = 0; failing_rank < rank_count(); ++failing_rank) {
    for (const auto& wait : waits) {
      const JobResult result = run_with_communicator([&](Communicator& communicator) {
        if (get_test_rank() == failing_rank) throw Error(std::format("rank {}", failing_rank));
        wait(communicator);
      });
      EXPECT_EQ(result.status, 1);
      EXPECT_EQ(result.message, std::format("rank {}", failing_rank));
    }
  }
}

TEST(Failure, InterruptsAnExchange) {
  for (const bool fails_in_send : {true, false}) {
    const JobResult result = run_with_communicator([&](Communicator& communicator) {
      int call_count = 0;
      const auto count_call = [&](bool is_sending) {
        if (is_last_rank() && is_sending == fails_in_send && ++call_count == 7)
          throw Error("mid-exchange");
      };
      communicator.get_exchange().set_message_limit(1);
      communicator.exchange(
          std::vector<std::uint64_t>(static_cast<std::size_t>(rank_count()), 20),
          [&](std::size_t, std::span<char>) { count_call(true); },
          [&](std::size_t, std::string_view) { count_call(false); });
    });
    EXPECT_EQ(result.message, "mid-exchange");
  }
}

TEST(Failure, OfTheLowestRankIsReported) {
  const JobResult result = run_with_communicator([](Communicator& /*communicator*/) {
    if (get_test_rank() >= rank_count() / 2) throw Error(std::to_string(get_test_rank()));
  });
  EXPECT_EQ(result.message, std::to_string(rank_count() / 2));
}

TEST(MpiEnvironment, RespectsTheConfiguredTransport) {
  for (const auto* file : {"", "# pml = ucx\n", "btl = ^uct\npml = ^ucx\nmtl=^ofi"})
    EXPECT_TRUE(permits_ob1_pml(file)) << file;
  for (const auto* file : {"pml=ucx", "btl = self\n  mtl = psm2\n", "pml = ^cm,ob1", "btl=^sm"})
    EXPECT_FALSE(permits_ob1_pml(file)) << file;
}

}  // namespace
}  // namespace millrace::test
