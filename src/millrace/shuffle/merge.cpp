#include "millrace/shuffle/merge.hpp"

#include <algorithm>
#include <utility>

#include "millrace/shuffle/hot_key_tracker.hpp"
#include "millrace/shuffle/shuffle_context.hpp"
#include "millrace/util/hash_index.hpp"

namespace millrace {
namespace {

constexpr std::size_t max_read_bytes = 256_KiB;
constexpr unsigned run_bits = 20;
constexpr std::uint64_t run_mask = (1U << run_bits) - 1;
constexpr std::uint64_t head_key_size = 13;
constexpr Uint128 exhausted = ~Uint128{0};

std::uint64_t get_low_half(Uint128 head) { return static_cast<std::uint64_t>(head); }
std::uint64_t get_high_half(Uint128 head) { return static_cast<std::uint64_t>(head >> 64); }
std::size_t get_run_index(Uint128 head) { return get_low_half(head) & run_mask; }

/// Whether the key is longer than the prefix in `head`.
bool is_key_truncated(Uint128 head) {
  return (get_low_half(head) >> run_bits & 0xF) == head_key_size + 1;
}

/// Returns 0 if the heads differ only in the run index.
std::uint64_t get_key_difference(Uint128 a, Uint128 b) {
  return (get_high_half(a) ^ get_high_half(b)) | (get_low_half(a) ^ get_low_half(b)) >> run_bits;
}

}  // namespace

GroupReader::GroupReader(ShuffleContext& shuffle_context, std::vector<Run> runs)
    : shuffle_context_(shuffle_context), runs_(std::move(runs)) {
  if (runs_.empty()) {
    winner_ = exhausted;
    return;
  }
  merge_to_fan_in(shuffle_context, runs_);
  const std::size_t read_bytes =
      std::min(shuffle_context.quotas.merge / runs_.size(), max_read_bytes);
  for (const Run& run : runs_)
    readers_.emplace_back(RunReader::release, read_bytes).seek(run, run.begin);
  losers_.resize(runs_.size());
  key_extensions_.resize(runs_.size());
  winner_ = build_tree(1);
}

GroupReader::GroupReader(GroupReader&& other) noexcept = default;
GroupReader::~GroupReader() = default;

void GroupReader::watch(GroupObserver observer) {
  weight_ = observer.weight;
  observer_ = std::make_unique<GroupObserver>(std::move(observer));
}

bool GroupReader::next_group() {
  while (next_record()) {
  }
  if (observer_ && read_bytes_ != group_start_bytes_) record_group_weight();
  if (winner_ == exhausted) {
    finish_observer();
    return false;
  }
  key_head_ = winner_;
  key_.clear();
  key_.append(readers_[get_run_index(winner_)].key());
  load_record(true);
  group_prefix_size_ = 0;
  return is_group_open_ = true;
}

bool GroupReader::next_record() {
  if (!is_group_open_) return false;
  const std::size_t run = get_run_index(winner_);
  replay_tournament(run, advance_run(run));
  is_group_open_ = is_in_group();
  if (is_group_open_) load_record(false);
  return is_group_open_;
}

void GroupReader::set_releasing(bool is_releasing) {
  if (std::exchange(is_releasing_, is_releasing) == is_releasing) return;
  for (RunReader& reader : readers_)
    reader.set_mode(is_releasing ? RunReader::release : RunReader::keep);
}

std::vector<Run> GroupReader::get_unread_runs() const {
  std::vector<Run> remaining_runs;
  for (std::size_t i = 0; i < runs_.size(); ++i) {
    if (const std::uint64_t begin = readers_[i].offset(); begin != runs_[i].end)
      remaining_runs.push_back({runs_[i].order, runs_[i].spill_buffer, begin, runs_[i].end, {}});
  }
  return remaining_runs;
}

void GroupReader::load_partial_record(bool starts_group) {
  const RunReader& record = readers_[get_run_index(winner_)];
  if (starts_group) record.read_key_suffix(key_);
  loaded_values_.clear();
  record.read_values(loaded_values_);
  values_ = loaded_values_.view();
  read_bytes_ += record.get_key_size() - record.key().size();
}

inline void GroupReader::load_record(bool starts_group) {
  const RunReader& record = readers_[get_run_index(winner_)];
  values_ = record.values();
  if (record.is_partial()) [[unlikely]]
    load_partial_record(starts_group);
  read_bytes_ += 2 + record.key().size() + values_.size();  // Most sizes take one byte.
  if (weight_ == Weight::bytes) return;
  const char* first = values_.data();
  if (weight_ == Weight::signed_sum) {
    const std::uint64_t xor_mask =
        static_cast<unsigned char>(*first) < 0x80 ? ~std::uint64_t{0} : 0;
    group_sum_ += get_varint(first, 0x80, xor_mask) ^ xor_mask;
  } else {
    group_sum_ += get_varint(first);
  }
}

inline void GroupReader::record_group_weight() {
  const std::uint64_t bytes = read_bytes_ - std::exchange(group_start_bytes_, read_bytes_);
  std::uint64_t sum = std::exchange(group_sum_, 0);
  if (weight_ == Weight::signed_sum && static_cast<std::int64_t>(sum) < 0) sum = 0;
  observer_->keys.add_key(key(), weight_ == Weight::bytes ? bytes : sum, bytes);
}

void GroupReader::report_progress() {
  if (observer_) observer_->on_progress(read_bytes_ - std::exchange(reported_bytes_, read_bytes_));
}

void GroupReader::finish_observer() {
  if (!observer_) return;
  read_bytes_ = get_total_size(runs_);
  report_progress();
  observer_->on_finish(observer_->keys);
  observer_.reset();
}

inline bool GroupReader::is_in_group() const {
  if (group_prefix_size_ != 0) {
    if (winner_ == exhausted) return false;
    const RunReader& reader = readers_[get_run_index(winner_)];
    const std::string_view prefix = key().substr(0, group_prefix_size_);
    return reader.is_partial() ? has_key_prefix(reader, prefix) : reader.key().starts_with(prefix);
  }
  if (get_key_difference(winner_, key_head_) != 0) return false;
  if (!is_key_truncated(winner_)) return true;
  const RunReader& reader = readers_[get_run_index(winner_)];
  if (reader.is_partial()) [[unlikely]]
    return reader.get_key_size() == key().size() && has_key_prefix(reader, key());
  return reader.key() == key();
}

[[gnu::always_inline]] inline GroupReader::Head GroupReader::advance_run(std::size_t run) {
  RunReader& reader = readers_[run];
  if (!reader.next_buffered()) [[unlikely]] {
    report_progress();
    shuffle_context_.poll();
    if (!reader.next_bounded()) return exhausted;
  }
  // Prefetches the remainder of this record and the next while other runs are read.
  for (std::size_t line = 1; line <= 3; ++line) __builtin_prefetch(reader.key().data() + 64 * line);
  const LeadingBytes bytes = load_leading_bytes(reader.key());
  const std::uint64_t size = std::min(reader.key().size(), head_key_size + 1);
  if (size > head_key_size) {
    const LeadingBytes extension = load_leading_bytes(reader.key().substr(head_key_size));
    key_extensions_[run] =
        Uint128{std::byteswap(extension.low)} << 64 | std::byteswap(extension.high);
  }
  return Head{std::byteswap(bytes.low)} << 64 |
         ((std::byteswap(bytes.high) & ~std::uint64_t{0xFF'FFFF}) | size << run_bits | run);
}

bool GroupReader::precedes(Head a, Head b) const {
  if (get_key_difference(a, b) != 0 || !is_key_truncated(a)) return a < b;
  const RunReader& left = readers_[get_run_index(a)];
  const RunReader& right = readers_[get_run_index(b)];
  const int order = left.is_partial() || right.is_partial() ? compare_partial_keys(left, right)
                                                            : left.key().compare(right.key());
  return order != 0 ? order < 0 : a < b;
}

[[gnu::noinline]] int GroupReader::compare_partial_keys(const RunReader& left,
                                                        const RunReader& right) const {
  std::string_view left_bytes;
  std::string_view right_bytes;
  for (std::size_t offset = 0;;) {
    if (left_bytes.empty()) left_bytes = left.read_key_slice(offset, left_slice_);
    if (right_bytes.empty()) right_bytes = right.read_key_slice(offset, right_slice_);
    const std::size_t count = std::min(left_bytes.size(), right_bytes.size());
    if (count == 0) return left_bytes.compare(right_bytes);
    if (const int order = left_bytes.compare(0, count, right_bytes, 0, count); order != 0)
      return order;
    left_bytes.remove_prefix(count);
    right_bytes.remove_prefix(count);
    offset += count;
  }
}

[[gnu::noinline]] bool GroupReader::has_key_prefix(const RunReader& reader,
                                                   std::string_view prefix) const {
  if (reader.get_key_size() < prefix.size()) return false;
  for (std::size_t offset = 0; offset < prefix.size();) {
    const std::string_view slice =
        reader.read_key_slice(offset, left_slice_).substr(0, prefix.size() - offset);
    if (slice != prefix.substr(offset, slice.size())) return false;
    offset += slice.size();
  }
  return true;
}

/// Node n has children 2n and 2n + 1; the runs are the nodes from runs_.size() on.
GroupReader::Head GroupReader::build_tree(std::size_t node) {
  if (node >= runs_.size()) return advance_run(node - runs_.size());
  const Head a = build_tree(2 * node);
  const Head b = build_tree(2 * node + 1);
  const bool a_wins = precedes(a, b);
  losers_[node] = a_wins ? b : a;
  return a_wins ? a : b;
}

inline void GroupReader::replay_tournament(std::size_t run, Head head) {
  Head* const losers = losers_.data();
  std::size_t node = (losers_.size() + run) / 2;
  std::uint64_t high = get_high_half(head);
  std::uint64_t low = get_low_half(head);
  for (; node != 0; node /= 2) {
    const Head candidate = Head{high} << 64 | low;
    const Head opponent = losers[node];
    // The winner is unpredictable, so the swap is branch-free.
    std::uint64_t swap_mask = -std::uint64_t{opponent < candidate};
    if ((get_key_difference(candidate, opponent) | (is_key_truncated(candidate) ? 0U : 1U)) == 0)
        [[unlikely]] {
      const Uint128 opponent_extension = key_extensions_[get_run_index(opponent)];
      const Uint128 extension = key_extensions_[get_run_index(candidate)];
      swap_mask = -std::uint64_t{opponent_extension < extension};
      if (opponent_extension == extension)
        swap_mask = -std::uint64_t{precedes(opponent, candidate)};
    }
    const std::uint64_t high_change = (high ^ get_high_half(opponent)) & swap_mask;
    const std::uint64_t low_change = (low ^ get_low_half(opponent)) & swap_mask;
    losers[node] = opponent ^ (Head{high_change} << 64 | low_change);
    high ^= high_change;
    low ^= low_change;
  }
  winner_ = Head{high} << 64 | low;
}

void merge_to_fan_in(ShuffleContext& shuffle_context, std::vector<Run>& runs) {
  if (runs.size() <= shuffle_context.get_fan_in()) return;
  RunWriter writer(shuffle_context);
  merge_down(shuffle_context, writer, runs, shuffle_context.get_fan_in());
}

void merge_down(ShuffleContext& shuffle_context, RunWriter& writer, std::vector<Run>& runs,
                std::size_t count) {
  while (runs.size() > count) {
    const auto width = static_cast<std::ptrdiff_t>(
        std::min(shuffle_context.get_fan_in(), runs.size() - count + 1));
    auto smallest = runs.begin();
    std::int64_t excess = 0;  // Size of the window ending at `last`, minus the smallest so far.
    for (auto last = runs.begin() + width; last != runs.end(); ++last) {
      excess += static_cast<std::int64_t>(last->size() - last[-width].size());
      if (excess >= 0) continue;
      smallest = last - width + 1;
      excess = 0;
    }
    const RunOrder order = smallest->order;
    GroupReader groups(shuffle_context,
                       {std::move_iterator(smallest), std::move_iterator(smallest + width)});
    while (groups.next_group()) {
      do {
        if (groups.values().size() > large_record_bytes) [[unlikely]] {
          writer.add_unbuffered(groups.key(), groups.values());
        } else {
          writer.add(groups.key(), [&](Buffer& output) { output.append(groups.values()); });
        }
      } while (groups.next_record());
    }
    *smallest = writer.finish(order);
    runs.erase(smallest + 1, smallest + width);
    writer.limit_sparse_indexes(runs);
  }
}

void limit_run_count(ShuffleContext& shuffle_context, RunWriter& writer, std::vector<Run>& runs) {
  const std::size_t fan_in = shuffle_context.get_fan_in();
  if (runs.size() >= 4 * fan_in) merge_down(shuffle_context, writer, runs, (3 * fan_in) + 1);
}

}  // namespace millrace
