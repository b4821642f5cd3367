#include "millrace/storage/slab_allocator.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <ctime>

namespace millrace {
namespace {

constexpr std::size_t slabs_per_chunk = 16;
/// The more expensive page kind is retried once the cheaper has accumulated this multiple of its
/// cost.
constexpr double trial_ratio = 32;
/// Limits the growth of a cost estimate, so that one outlier does not switch the page kind.
constexpr double max_cost_growth = 3;
/// MADV_POPULATE_WRITE, which came with Linux 5.14 and is missing from older headers.
constexpr int populate_advice = 23;

double get_thread_cpu_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

void populate_pages(std::span<char> slab, PageKind kind) {
  if (kind == PageKind::small) madvise(slab.data(), slab.size(), MADV_NOHUGEPAGE);
  if (madvise(slab.data(), slab.size(), populate_advice) == 0) return;
  for (std::size_t i = 0; i < slab.size(); i += small_page_bytes) slab[i] = 0;
}

}  // namespace

PageKind PageSizePolicy::next() const {
  const bool is_trial = cost_since_trial_ > trial_ratio * std::max(huge_cost_, small_cost_);
  return (huge_cost_ <= small_cost_) != is_trial ? PageKind::huge : PageKind::small;
}

void PageSizePolicy::record(double cost) {
  const bool is_huge = next() == PageKind::huge;
  const bool is_trial = is_huge != (huge_cost_ <= small_cost_);
  cost_since_trial_ = is_trial ? 0 : cost_since_trial_ + cost;
  double& estimate = is_huge ? huge_cost_ : small_cost_;
  estimate = estimate == 0 ? cost : std::min(cost, max_cost_growth * estimate);
}

char* SlabAllocator::allocate(std::size_t size) {
  used_bytes_ += size;
  if (used_bytes_ < huge_page_bytes) return initial_arena_.allocate(size);
  if (size > slab_.size()) start_slab(size);
  return std::exchange(slab_, slab_.subspan(size)).data();
}

// Slabs grow with the total, because each may become a separate mapping (see vm.max_map_count).
void SlabAllocator::start_slab(std::size_t size) {
  size = std::bit_ceil(std::max({size, huge_page_bytes, used_bytes_ / 512}));
  if (size > chunk_.size())
    chunk_ = chunks_.emplace_back().reserve_huge_pages(slabs_per_chunk * size);
  slab_ = std::exchange(chunk_, chunk_.subspan(size)).first(size);
  const double start = get_thread_cpu_seconds();
  populate_pages(slab_, page_size_policy_.next());
  page_size_policy_.record((get_thread_cpu_seconds() - start) / static_cast<double>(size));
}

}  // namespace millrace
