#include "millrace/storage/memory_budget.hpp"

#include <cstdlib>

#include "support/support.hpp"

namespace millrace::test {
namespace {

class NodeMemory : public InTempDirectory {
 protected:
  NodeMemory() {
    unset_slurm_variables();
    write_file("proc/meminfo", "MemTotal: 9000000 kB\nMemFree: 1 kB\nMemAvailable: 8388608 kB\n");
  }
  ~NodeMemory() override { unset_slurm_variables(); }

  static void unset_slurm_variables() {
    for (const char* name : {"SLURM_MEM_PER_NODE", "SLURM_MEM_PER_CPU", "SLURM_CPUS_ON_NODE"})
      unsetenv(name);
  }
};

TEST_F(NodeMemory, DefaultsToMemAvailable) { EXPECT_EQ(get_usable_node_memory("."), 8192_MiB); }

TEST_F(NodeMemory, IsLimitedByTheMostRestrictiveCgroup) {
  write_file("proc/self/cgroup", "0::/job/step/task\n");
  write_file("sys/fs/cgroup/job/step/task/memory.max", "max\n");
  write_file("sys/fs/cgroup/job/step/memory.max", "9000\n");
  write_file("sys/fs/cgroup/job/memory.max", "5000\n");
  write_file("sys/fs/cgroup/job/memory.stat", "file 4000\nanon 1000\n");
  EXPECT_EQ(get_usable_node_memory("."), 4000);
}

TEST_F(NodeMemory, RespectsMemoryHighAndSubtractsSharedMemory) {
  write_file("proc/self/cgroup", "0::/job\n");
  write_file("sys/fs/cgroup/job/memory.max", "max\n");
  write_file("sys/fs/cgroup/job/memory.high", "6000\n");
  write_file("sys/fs/cgroup/job/memory.stat", "anon 1000\nfile 4000\nshmem 700\nshmem_thp 1\n");
  EXPECT_EQ(get_usable_node_memory("."), 4300);
}

TEST_F(NodeMemory, SupportsCgroupVersion1) {
  write_file("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/job\n");
  write_file("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "7000\n");
  write_file("sys/fs/cgroup/memory/job/memory.stat", "rss 1\ntotal_rss 500\ntotal_shmem 200\n");
  EXPECT_EQ(get_usable_node_memory("."), 6300);
}

TEST_F(NodeMemory, IsLimitedByTheSlurmAllocation) {
  setenv("SLURM_MEM_PER_CPU", "100", 1);
  setenv("SLURM_CPUS_ON_NODE", "4", 1);
  EXPECT_EQ(get_usable_node_memory("."), 400_MiB);
  setenv("SLURM_MEM_PER_NODE", "300", 1);
  EXPECT_EQ(get_usable_node_memory("."), 300_MiB);
}

TEST(MemoryBudget, DividesUncachedMemoryAmongRanks) {
  MemoryBudget budget(8192_MiB, 4, std::nullopt);
  EXPECT_EQ(budget.get_rank_budget(), 1536_MiB - 64_MiB);
  budget.add_cached(4096_MiB);
  EXPECT_EQ(budget.get_rank_budget(), 768_MiB - 64_MiB);
  EXPECT_NO_THROW(budget.check_capacity(4000_MiB, "t"));
  EXPECT_TRUE(
      contains(get_error_message([&] { budget.check_capacity(4096_MiB, "t"); }), "join --shuffle"));
  EXPECT_EQ(MemoryBudget(8192_MiB, 4, 64_MiB).get_rank_budget(), 64_MiB);
}

}  // namespace
}  // namespace millrace::test
