#include "millrace/storage/memory_budget.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <filesystem>
#include <format>
#include <fstream>

#include "millrace/os/file.hpp"
#include "millrace/util/error.hpp"
#include "millrace/util/memory.hpp"
#include "millrace/util/strings.hpp"

namespace millrace {
namespace {

constexpr std::uint64_t unlimited = UINT64_MAX;
/// The memory that a rank uses in addition to its budget.
constexpr std::uint64_t rank_overhead = 64_MiB;
/// Address space per byte of budget: hash tables reserve their maximum size, and buffers grow
/// geometrically.
constexpr std::uint64_t address_space_factor = 3;
/// Address space for thread stacks, malloc arenas and fixed-size buffers.
constexpr std::uint64_t address_space_overhead = 192_MiB;

std::uint64_t subtract_saturating(std::uint64_t a, std::uint64_t b) { return a - std::min(a, b); }

/// Anonymous and shared memory (tmpfs files included), from a cgroup's memory.stat.
std::uint64_t read_unreclaimable_bytes(const std::string& stat_path, bool is_version_2) {
  return read_number_from_file(stat_path, is_version_2 ? "anon" : "total_rss").value_or(0) +
         read_number_from_file(stat_path, is_version_2 ? "shmem" : "total_shmem").value_or(0);
}

/// A limit may be set on any ancestor of the process's group.
std::uint64_t get_cgroup_available_bytes(const std::string& root) {
  std::uint64_t available_bytes = unlimited;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_version_2 = line.starts_with("0::");
    if (!is_version_2 && line.find(":memory:") == std::string::npos) continue;
    const std::string mount = root + (is_version_2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory");
    for (std::filesystem::path group = line.substr(line.find(':', line.find(':') + 1) + 1);;
         group = group.parent_path()) {
      const std::string prefix = mount + group.string() + "/memory.";
      // Above memory.high a process is throttled, which without swap stalls it.
      const std::uint64_t limit =
          is_version_2 ? std::min(read_number_from_file(prefix + "max").value_or(unlimited),
                                  read_number_from_file(prefix + "high").value_or(unlimited))
                       : read_number_from_file(prefix + "limit_in_bytes").value_or(unlimited);
      if (limit != unlimited)
        available_bytes = std::min(
            available_bytes,
            subtract_saturating(limit, read_unreclaimable_bytes(prefix + "stat", is_version_2)));
      if (!group.has_relative_path()) break;
    }
  }
  return available_bytes;
}

/// Returns the value of the environment variable `name`, or 0 if it is unset or invalid.
std::uint64_t get_numeric_variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? parse_size(value).value_or(0) : 0;
}

std::uint64_t get_threads_per_core(const std::string& root) {
  std::ifstream mask(root + "/sys/devices/system/cpu/cpu0/topology/thread_siblings");
  std::uint64_t thread_count = 0;
  for (std::uint32_t word = 0; mask >> std::hex >> word; mask.ignore())
    thread_count += static_cast<unsigned>(std::popcount(word));
  return thread_count;
}

/// In a job step, SLURM_CPUS_ON_NODE includes the hardware threads that SLURM_THREADS_PER_CORE
/// excludes, for which Slurm allocates no memory.
std::uint64_t count_slurm_cpus_with_memory(const std::string& root) {
  const std::uint64_t cpu_count = get_numeric_variable("SLURM_CPUS_ON_NODE");
  const std::uint64_t usable_threads = get_numeric_variable("SLURM_THREADS_PER_CORE");
  if (usable_threads == 0 || get_numeric_variable("SLURM_STEP_NUM_TASKS") == 0) return cpu_count;
  return std::max<std::uint64_t>(
      1, cpu_count * usable_threads / std::max(usable_threads, get_threads_per_core(root)));
}

std::uint64_t get_slurm_allocation(const std::string& root) {
  // A job has one of these, but may inherit another from the job that submitted it.
  std::uint64_t bytes = unlimited;
  for (const std::uint64_t megabytes :
       {get_numeric_variable("SLURM_MEM_PER_NODE"),
        get_numeric_variable("SLURM_MEM_PER_CPU") * count_slurm_cpus_with_memory(root),
        get_numeric_variable("SLURM_MEM_PER_GPU") * get_numeric_variable("SLURM_GPUS_ON_NODE")})
    if (megabytes != 0) bytes = std::min<std::uint64_t>(bytes, megabytes * 1_MiB);
  return bytes;
}

}  // namespace

std::uint64_t get_usable_node_memory(const std::string& root) {
  const auto available_kib = read_number_from_file(root + "/proc/meminfo", "MemAvailable:");
  return std::min({available_kib ? *available_kib * 1_KiB : unlimited,
                   get_cgroup_available_bytes(root), get_slurm_allocation(root)});
}

std::uint64_t get_available_address_space() {
  std::uint64_t available = unlimited;
  for (const auto& [resource, usage_label] :
       {std::pair(RLIMIT_AS, "VmSize:"), std::pair(RLIMIT_DATA, "VmData:")}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) continue;
    const std::uint64_t used =
        read_number_from_file("/proc/self/status", usage_label).value_or(0) * 1_KiB;
    available = std::min(available, subtract_saturating(limit.rlim_cur, used));
  }
  return available;
}

std::uint64_t get_peak_resident_bytes() {
  return read_number_from_file("/proc/self/status", "VmHWM:").value_or(0) * 1_KiB;
}

// With a small budget, the merge and exchange buffers are charged to `rank_overhead`.
MemoryQuotas::MemoryQuotas(std::uint64_t budget)
    : table(std::min<std::uint64_t>(budget / 2, 1024_MiB)),
      side_table(std::min<std::uint64_t>(budget / 16, 256_MiB)),
      merge(std::clamp<std::uint64_t>(budget / 32, 12_MiB, 256_MiB)),
      exchange(std::clamp<std::uint64_t>(budget / 32, 4_MiB, 128_MiB)),
      runs(budget - table - side_table - std::min<std::uint64_t>(budget / 8, 1024_MiB)) {}

std::uint64_t MemoryBudget::get_rank_budget() const {
  if (requested_bytes_) return *requested_bytes_;
  // A quarter is left for the page cache and for what the job's own code allocates.
  const std::uint64_t rank_bytes =
      subtract_saturating(node_memory_, cached_bytes_) / 4 * 3 / node_rank_count_;
  const std::uint64_t mappable_bytes =
      subtract_saturating(address_space_, cached_bytes_ + address_space_overhead) /
      address_space_factor;
  return std::max(minimum,
                  std::min(subtract_saturating(rank_bytes, rank_overhead), mappable_bytes));
}

void MemoryBudget::check_capacity(std::uint64_t bytes, std::string_view path) const {
  const std::uint64_t available_bytes =
      std::min(subtract_saturating(node_memory_, cached_bytes_ + (node_rank_count_ * minimum)),
               subtract_saturating(address_space_, cached_bytes_ + minimum));
  if (bytes <= std::max(available_bytes, minimum)) return;
  throw Error(std::format(
      "{} is too large to cache: it needs about {} of memory, and this node has {} available; "
      "`join --shuffle` joins tables of any size",
      path, format_size(bytes), format_size(available_bytes)));
}

}  // namespace millrace
