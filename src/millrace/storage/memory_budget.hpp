// Detection of a node's available memory, and its division among ranks and buffers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace millrace {

/// Returns the memory that a job may use on this node: the minimum of MemAvailable, the unused part
/// of its cgroup limit, and its Slurm allocation. `root` is prefixed to /proc and /sys.
std::uint64_t get_usable_node_memory(const std::string& root = "");

/// Returns how many more bytes this process may map under RLIMIT_AS and RLIMIT_DATA (`ulimit -v`,
/// `-d`).
std::uint64_t get_available_address_space();

/// Returns the peak resident set size of this process.
std::uint64_t get_peak_resident_bytes();

/// The division of a rank's budget, in bytes. It excludes the executable and its libraries,
/// fixed-size buffers, cached tables, and up to four copies of the largest record.
struct MemoryQuotas {
  explicit MemoryQuotas(std::uint64_t budget);

  /// A stage's Combiner or GroupingStore.
  std::size_t table;
  /// The same for an operator that overflows within a stage.
  std::size_t side_table;
  /// One merge's read buffers.
  std::size_t merge;
  /// Each of the two buffers of an exchange.
  std::size_t exchange;
  /// Sorted runs in memory; the excess is spilled.
  std::size_t runs;
};

/// Tracks the memory of a node's cached files, and divides the remainder among its ranks.
class MemoryBudget {
 public:
  static constexpr std::uint64_t minimum = std::uint64_t{16} << 20;

  /// `requested_bytes` is the value of `--memory`. `address_space` is how many bytes this rank may
  /// map.
  MemoryBudget(std::uint64_t node_memory, int node_rank_count,
               std::optional<std::uint64_t> requested_bytes,
               std::uint64_t address_space = UINT64_MAX)
      : node_memory_(node_memory),
        node_rank_count_(static_cast<unsigned>(node_rank_count)),
        requested_bytes_(requested_bytes),
        address_space_(address_space) {}

  std::uint64_t get_rank_budget() const;

  /// Throws unless the node can hold `bytes` more for the cached file at `path`.
  void check_capacity(std::uint64_t bytes, std::string_view path) const;
  void add_cached(std::uint64_t bytes) { cached_bytes_ += bytes; }
  void remove_cached(std::uint64_t bytes) { cached_bytes_ -= bytes; }

 private:
  std::uint64_t node_memory_;
  unsigned node_rank_count_;
  std::optional<std::uint64_t> requested_bytes_;
  std::uint64_t address_space_;
  std::uint64_t cached_bytes_ = 0;
};

}  // namespace millrace
