#include "millrace/io/split_plan.hpp"

#include <algorithm>
#include <bit>
#include <functional>

namespace millrace {
namespace {

/// Opening a file takes about as long as mapping this many bytes.
constexpr std::uint64_t work_per_file = 2_KiB;
constexpr std::size_t files_per_index_entry = 8;

std::uint64_t choose_split_bytes(FileList files) {
  std::uint64_t total = 0;
  for (const InputFile file : files) total += file.size;
  return std::clamp<std::uint64_t>(std::bit_floor(total / 256), SplitPlan::min_split_bytes, 16_MiB);
}

/// Returns the index of the last element of `ascending` that is at most `value`.
std::size_t find_last_at_most(const std::vector<std::uint64_t>& ascending, std::uint64_t value) {
  return static_cast<std::size_t>(std::ranges::upper_bound(ascending, value) - ascending.begin()) -
         1;
}

}  // namespace

SplitPlan::SplitPlan(FileList files, std::uint64_t split_bytes, Splitting splitting)
    : files_(files),
      split_bytes_(split_bytes != 0 ? split_bytes : choose_split_bytes(files)),
      splitting_(splitting) {
  for (; end_.index < files.size(); end_ = advance_cursor(end_)) {
    if (end_.index % files_per_index_entry == 0) sparse_index_.push_back(end_);
    if (is_large(files[end_.index])) large_splits_.push_back(end_.split_count);
  }
  std::ranges::stable_sort(large_splits_, std::greater{},
                           [&](std::uint64_t number) { return (*this)[number].end; });
}

bool SplitPlan::is_large(const InputFile& file) const {
  return file.size > split_bytes_ && (!file.is_splittable || splitting_ == Splitting::by_file);
}

Split SplitPlan::operator[](std::uint64_t number) const {
  const FileCursor cursor = find_cursor(&FileCursor::split_count, number);
  const std::uint64_t begin = (number - cursor.split_count) * split_bytes_;
  const InputFile file = files_[cursor.index];
  return {.number = number,
          .file = file,
          .file_index = cursor.index,
          .begin = begin,
          .end = is_large(file) ? file.size : begin + std::min(split_bytes_, file.size - begin)};
}

TaskRange SplitPlan::get_initial_range(int rank, int rank_count) const {
  const auto get_range_begin = [&](int r) {
    return find_nearest_split(static_cast<std::uint64_t>(
        Uint128{end_.work} * static_cast<unsigned>(r) / static_cast<unsigned>(rank_count)));
  };
  return {get_range_begin(rank), get_range_begin(rank + 1)};
}

SplitPlan::FileCursor SplitPlan::advance_cursor(const FileCursor& cursor) const {
  const InputFile file = files_[cursor.index];
  const std::uint64_t bytes = is_large(file) ? 0 : file.size;
  // An empty file gets a split too, so that a mapper's hooks see every file.
  const std::uint64_t split_count = bytes <= split_bytes_ ? 1 : (bytes - 1) / split_bytes_ + 1;
  return {cursor.index + 1, cursor.split_count + split_count, cursor.work + bytes + work_per_file};
}

SplitPlan::FileCursor SplitPlan::find_cursor(std::uint64_t FileCursor::* measure,
                                             std::uint64_t value) const {
  FileCursor cursor = std::ranges::upper_bound(sparse_index_, value, {}, measure)[-1];
  for (FileCursor next = advance_cursor(cursor); next.*measure <= value;
       next = advance_cursor(cursor))
    cursor = next;
  return cursor;
}

std::uint64_t SplitPlan::find_nearest_split(std::uint64_t work) const {
  if (work >= end_.work) return size();
  const FileCursor begin = find_cursor(&FileCursor::work, work);
  const FileCursor end = advance_cursor(begin);
  const Uint128 split_count = end.split_count - begin.split_count;
  const std::uint64_t file_work = end.work - begin.work;
  return begin.split_count + static_cast<std::uint64_t>(
                                 (split_count * (work - begin.work) + file_work / 2) / file_work);
}

TaskOrder::TaskOrder(const SplitPlan& plan, int rank_count)
    : plan_(plan), rank_count_(static_cast<std::size_t>(rank_count)) {
  for (std::size_t rank = 0; rank < rank_count_; ++rank) {
    const TaskRange range = plan.get_initial_range(static_cast<int>(rank), rank_count);
    range_begins_.push_back(range.begin);
    tasks_before_.push_back(tasks_before_.back() + count_large_splits(rank) + range.end -
                            range.begin);
  }
}

TaskRange TaskOrder::get_tasks(int rank) const {
  const auto index = static_cast<std::size_t>(rank);
  return {tasks_before_[index], tasks_before_[index + 1]};
}

std::optional<Split> TaskOrder::get_split(std::uint64_t task) const {
  const std::size_t rank = find_last_at_most(tasks_before_, task);
  const std::uint64_t slot = task - tasks_before_[rank];
  if (slot < count_large_splits(rank))
    return plan_[plan_.get_large_splits()[slot * rank_count_ + rank]];
  const Split split = plan_[range_begins_[rank] + slot - count_large_splits(rank)];
  return plan_.is_large(split.file) ? std::nullopt : std::optional(split);
}

std::uint64_t TaskOrder::count_large_splits(std::size_t rank) const {
  return (plan_.get_large_splits().size() + rank_count_ - 1 - rank) / rank_count_;
}

}  // namespace millrace
