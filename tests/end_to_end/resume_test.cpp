// Resuming processes that were stopped, killed or hit by I/O errors.
#include <csignal>
#include <fstream>
#include <nlohmann/json.hpp>
#include <thread>

#include "end_to_end/process.hpp"

namespace millrace::test {
namespace {

class ResumeTest : public InTempDirectory {
 protected:
  ResumeTest() {
    Random random(7);
    Strings words;
    while (words.size() < 300) words.push_back(random.bytes(random.scale(20), "abc"));
    write_directory("in", {{"a", random.text(words, 150)}, {"b", random.text(words, 50)}});
  }

  /// `variables` are those of resumable.cpp, separated by spaces.
  static Strings make_resumable_command(int rank_count, std::string_view arguments,
                                        std::string_view variables = "") {
    return Strings{"env", "OMPI_MCA_odls_base_sigkill_timeout=0"} + model::words(variables) +
           make_command(rank_count, "tests/resumable",
                        std::format("{} in -D millrace.split_bytes=400 -D millrace.block_bytes=256",
                                    arguments));
  }

  static Result run_resumable(int rank_count, std::string_view arguments,
                              std::string_view variables = "") {
    return run_program(make_resumable_command(rank_count, arguments, variables));
  }

  /// Returns the rows and the counters of the output at `path`.
  static std::string read_result(const std::string& path) {
    if (!fs::is_directory(path)) return read_file(path);
    return read_output(path) +
           nlohmann::json::parse(read_file(path + "/_report.json"))["counters"].dump();
  }

  static std::string get_baseline_output(const std::string& shape,
                                         const std::string& extension = "") {
    const std::string path = shape + extension;
    EXPECT_TRUE(fs::exists(path) || run_resumable(no_launcher, shape + " -o " + path).status == 0);
    return read_result(path);
  }

  static Result signal_when_busy(Strings arguments, int signal) {
    fs::remove("busy");
    Process process(std::move(arguments));
    EXPECT_TRUE(wait_until([] { return fs::exists("busy"); }));
    process.send_signal(signal);
    return process.wait();
  }

  static void expect_resume(int rank_count, const std::string& shape) {
    EXPECT_FALSE(fs::exists("out"));
    const Result result = run_resumable(rank_count, shape + " -o out");
    EXPECT_TRUE(contains(result.message, "millrace: resuming from"));
    ASSERT_EQ(result.status, 0);
    EXPECT_TRUE(same_text(read_result("out"), get_baseline_output(shape)));
    EXPECT_FALSE(fs::exists(".out.millrace"));
    fs::remove_all("out");
  }
};

TEST_F(ResumeTest, AfterSigusr1WithStatus75) {
  const Result result = signal_when_busy(
      make_resumable_command(3, "two_stages -o out", "PAUSE=20000 MILLRACE_ADVANCED_FILE=advanced"),
      SIGUSR1);
  EXPECT_TRUE(failed(result, 75, "in .out.millrace; rerun the command to resume"));
  EXPECT_TRUE(fs::exists("advanced"));
  expect_resume(2, "two_stages");
}

TEST_F(ResumeTest, AfterSigusr1ToOneRank) {
  const std::string fault = "PAUSE=1000 FAULT=warn FAULT_RANK=1 FAULT_AT=fragment";
  EXPECT_TRUE(failed(run_resumable(2, "map_only -o out", fault), 75, "stopped; checkpointed"));
  expect_resume(3, "map_only");
}

TEST_F(ResumeTest, AfterSigterm) {
  const Result result = signal_when_busy(
      make_resumable_command(no_launcher, "combined -o out", "PAUSE=5000"), SIGTERM);
  EXPECT_TRUE(failed(result, 1, "stopped; checkpointed"));
  expect_resume(2, "combined");
}

TEST_F(ResumeTest, NoCheckpointIsWrittenOnSigintOrByAShortJob) {
  const Result result = signal_when_busy(
      make_resumable_command(no_launcher, "combined -o out", "PAUSE=5000"), SIGINT);
  EXPECT_TRUE(failed(result, 1, "stopped by a signal"));
  EXPECT_FALSE(fs::exists(".out.millrace"));
  EXPECT_EQ(run_resumable(no_launcher, "loop -o out", "FAULT=die FAULT_AT=data-").status, 0);
}

TEST_F(ResumeTest, JobThatWritesToStandardOutputContinuesAfterSigusr1) {
  const Result result =
      signal_when_busy(make_resumable_command(no_launcher, "combined", "PAUSE=500"), SIGUSR1);
  EXPECT_TRUE(wrote(result, get_baseline_output("combined", ".tsv")));
  EXPECT_TRUE(contains(result.message, "cannot be checkpointed: it has no -o"));
}

TEST_F(ResumeTest, CheckpointIsRejectedByAnotherBuild) {
  signal_when_busy(make_resumable_command(no_launcher, "combined -o out", "PAUSE=5000"), SIGUSR1);
  Strings arguments = make_resumable_command(no_launcher, "combined -o out");
  const auto executable = std::ranges::find(arguments, get_program_path("tests/resumable"));
  fs::copy_file(std::exchange(*executable, "./rebuilt"), "rebuilt");
  std::ofstream("rebuilt", std::ios::app) << "new";
  EXPECT_TRUE(contains(run_program(arguments).message, "the program has changed"));
}

TEST_F(ResumeTest, SurvivesWriteErrors) {
  const std::string checkpointing = "sorted -o out --checkpoint-every 0";
  const Result without_checkpoint =
      run_resumable(2, checkpointing, "FAULT=fail FAULT_RANK=1 FAULT_AT=data- FAULT_CALL=5");
  EXPECT_TRUE(contains(without_checkpoint.message, "continuing without checkpoints: cannot write"));
  EXPECT_TRUE(same_text(read_result("out"), get_baseline_output("sorted")));
  fs::remove_all("out");

  EXPECT_TRUE(failed(run_resumable(2, checkpointing, "FAULT=fail FAULT_AT=fragment FAULT_CALL=6"),
                     1, "cannot write"));
  expect_resume(no_launcher, "sorted");

  const Result stopped = signal_when_busy(
      make_resumable_command(no_launcher, "sorted -o out", "PAUSE=5000 FAULT=fail FAULT_AT=data-"),
      SIGUSR1);
  EXPECT_TRUE(failed(stopped, 1, "the checkpoint failed: cannot write"));
  EXPECT_FALSE(fs::exists(".out.millrace"));
}

TEST_F(ResumeTest, RecoversFromAnInterruptedOverwrite) {
  const std::string earlier = get_baseline_output("combined");
  run_resumable(no_launcher, "sorted -o combined --overwrite",
                "LIKE_NFS=1 FAULT=die FAULT_AT=result->");
  EXPECT_FALSE(fs::exists("combined"));
  EXPECT_TRUE(failed(run_resumable(no_launcher, "sorted -o combined"), 1, "combined exists"));
  EXPECT_EQ(read_result("combined"), earlier);
  EXPECT_FALSE(fs::exists(".combined.millrace"));
}

TEST_F(ResumeTest, TakesOverAnExpiredLeaseButNotALiveOne) {
  Process first(make_resumable_command(no_launcher, "combined -o out", "PAUSE=1000000"));
  ASSERT_TRUE(wait_until([] { return fs::exists("busy"); }));
  Process second(make_resumable_command(no_launcher, "combined -o out"));

  // Leases of jobs on other hosts, whose liveness is known only from the lock file's heartbeat.
  write_file(".live.millrace/1/lock", "another-boot\nprocess 1 on far\n");
  write_file(".dead.millrace/1/lock", "another-boot\nprocess 1 on far\n");
  Process behind_live_lease(make_resumable_command(no_launcher, "combined -o live"));
  Process behind_dead_lease(make_resumable_command(no_launcher, "combined -o dead"));
  const std::jthread heartbeat([](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(200ms))
      fs::last_write_time(".live.millrace/1/lock", fs::file_time_type::clock::now());
  });
  EXPECT_TRUE(failed(second.wait(), 1, "another job is writing out: process"));
  EXPECT_TRUE(failed(behind_live_lease.wait(), 1, "another job is writing live: process 1 on far"));
  EXPECT_EQ(behind_dead_lease.wait().status, 0);

  first.send_signal(SIGKILL);
  first.wait();
  EXPECT_EQ(run_resumable(no_launcher, "combined -o out").status, 0);
  EXPECT_FALSE(fs::exists(".out.millrace"));
}

TEST_F(ResumeTest, JobThatLostItsLeaseCannotCommit) {
  Process slow(make_resumable_command(no_launcher, "combined -o out", "PAUSE=1000"));
  ASSERT_TRUE(wait_until([] { return fs::exists("busy"); }));
  fs::create_directory(".out.millrace/2");
  EXPECT_TRUE(failed(slow.wait(), 1, "another job has taken over out"));
  EXPECT_FALSE(fs::exists("out"));
}

TEST_F(ResumeTest, RenewsItsLeaseWithoutAThreadIfMpiAllowsNone) {
  EXPECT_EQ(run_resumable(1, "", "EMBEDDED=1").status, 0);
}

class FaultInjectionTest : public ResumeTest {
 protected:
  /// Runs the job, and kills a rank or the launcher at a random system call or after a random
  /// delay.
  static Result run_and_kill(Random& random, int rank_count, const std::string& arguments) {
    const bool is_in_commit = random.one_in(4);
    const std::size_t call = random.scale(is_in_commit ? 4 : 150);
    const std::size_t rank = random.below(static_cast<std::size_t>(rank_count));
    Process process(make_resumable_command(
        rank_count, arguments,
        std::format("PAUSE={} FAULT={} FAULT_RANK={} FAULT_CALL={} FAULT_AT={}",
                    arguments.starts_with("loop") ? 1 : 200, random.pick({"orphan", "die", "die"}),
                    rank, call, is_in_commit ? "result" : "")));
    if (random.one_in(4)) {
      std::this_thread::sleep_for(std::chrono::milliseconds(random.below(400)));
      process.send_signal(SIGKILL);
    }
    return process.wait();
  }

  /// Each run uses a different rank count. The first few runs are killed.
  void run_until_done(Random& random, const std::string& arguments, const std::string& path) {
    int rank_count = static_cast<int>(1 + random.below(4));
    for (std::size_t remaining_kills = 1 + random.below(3); !fs::exists(path);) {
      rank_count = (rank_count + static_cast<int>(random.below(3))) % 4 + 1;
      const Result result = remaining_kills != 0 ? run_and_kill(random, rank_count, arguments)
                                                 : run_resumable(rank_count, arguments);
      // The ranks of a killed launcher keep running for a while, and may even finish the job.
      if (contains(result.message, "another job is writing")) continue;
      EXPECT_FALSE(contains(result.message, "damaged")) << result.message;
      if (contains(result.message, "resuming from")) ++resume_count_;
      if (remaining_kills-- == 0) break;
      if (result.status != 0) ++kill_count_;
    }
  }

  int kill_count_ = 0;
  int resume_count_ = 0;
};

/// MILLRACE_TEST_SEEDS=200 runs the full set of seeds.
TEST_F(FaultInjectionTest, ResumesAfterKillsAtRandomPoints) {
  for_each_seed(8, [&](Random& random) {
    const std::string shape = random.pick({"map_only", "combined", "sorted", "two_stages", "loop",
                                           "partitioned", "with_state", "partitions", "counted"});
    const std::string extension = random.pick({".tsv", "", "", ""});
    const std::string path = "out" + extension;
    const std::string arguments = std::format("{} -o {} --checkpoint-every {}", shape, path,
                                              random.pick({"0", "0.005", "0.02"}));
    run_until_done(random, arguments, path);
    EXPECT_TRUE(same_text(read_result(path), get_baseline_output(shape, extension)));
    // A job that was killed after its commit leaves its staging directory, which the next run
    // removes.
    const std::string staging_directory = "." + path + ".millrace";
    if (fs::exists(staging_directory)) run_resumable(no_launcher, arguments);
    EXPECT_FALSE(fs::exists(staging_directory));
    fs::remove_all(path);
  });
  RecordProperty("kills", kill_count_);
  RecordProperty("resumes", resume_count_);
  EXPECT_GT(resume_count_, 0);
}

}  // namespace
}  // namespace millrace::test
