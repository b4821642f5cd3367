// Divides the input into splits, and assigns their initial order to the ranks.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "millrace/io/input_file.hpp"
#include "millrace/mpi/schedule.hpp"

namespace millrace {

/// Every rank computes the same plan, which takes a few bytes per file and none per split.
class SplitPlan {
 public:
  /// The lower bound of the automatic split size.
  static constexpr std::uint64_t min_split_bytes = 1_MiB;

  /// If `split_bytes` is 0, it is derived from the size of the input.
  SplitPlan(FileList files, std::uint64_t split_bytes, Splitting splitting = Splitting::by_size);

  std::uint64_t size() const { return end_.split_count; }
  Split operator[](std::uint64_t number) const;

  /// Returns the consecutive splits that `rank` starts with. Excluding large splits, all ranks get
  /// about the same work.
  TaskRange get_initial_range(int rank, int rank_count) const;

  /// Returns the numbers of the splits that are entire large files, by descending size.
  const std::vector<std::uint64_t>& get_large_splits() const { return large_splits_; }
  bool is_large(const InputFile& file) const;

 private:
  /// A file's index, and the totals of the preceding files.
  struct FileCursor {
    std::size_t index = 0;
    std::uint64_t split_count = 0;
    std::uint64_t work = 0;
  };

  FileCursor advance_cursor(const FileCursor& cursor) const;
  /// Returns the last cursor whose `measure` is at most `value`, which must be less than `end_`'s.
  FileCursor find_cursor(std::uint64_t FileCursor::* measure, std::uint64_t value) const;
  std::uint64_t find_nearest_split(std::uint64_t work) const;

  FileList files_;
  std::uint64_t split_bytes_;
  Splitting splitting_;
  std::vector<std::uint64_t> large_splits_;
  /// A cursor for every few files, since each rank has a copy and there may be millions of files.
  std::vector<FileCursor> sparse_index_;
  FileCursor end_;
};

/// The order in which splits are started. Each rank has a range of tasks: first the large splits,
/// assigned round-robin, since one that starts late delays the job; then its initial range.
class TaskOrder {
 public:
  /// Borrows `plan`.
  TaskOrder(const SplitPlan& plan, int rank_count);

  TaskRange get_tasks(int rank) const;
  /// Returns nullopt for a large split's slot in an initial range.
  std::optional<Split> get_split(std::uint64_t task) const;

 private:
  std::uint64_t count_large_splits(std::size_t rank) const;

  const SplitPlan& plan_;
  std::size_t rank_count_;
  std::vector<std::uint64_t> tasks_before_{0};
  std::vector<std::uint64_t> range_begins_;
};

}  // namespace millrace
