#include "millrace/storage/slab_allocator.hpp"

#include "support/support.hpp"

namespace millrace::test {
namespace {

double simulate_1000_slabs(PageSizePolicy& policy, double huge, double small) {
  double total = 0;
  for (int i = 0; i < 1000; ++i) {
    const double cost = policy.next() == PageKind::huge ? huge : small;
    policy.record(cost);
    total += cost;
  }
  return total;
}

TEST(PageSizePolicy, SelectsTheCheaperKindAsCostsChange) {
  PageSizePolicy policy;
  EXPECT_LT(simulate_1000_slabs(policy, 1, 6), 1100);
  EXPECT_LT(simulate_1000_slabs(policy, 50, 6), 6600);
  simulate_1000_slabs(policy, 1, 6);
  EXPECT_LT(simulate_1000_slabs(policy, 1, 6), 1100);
}

TEST(PageSizePolicy, ToleratesOneOutlier) {
  PageSizePolicy policy;
  simulate_1000_slabs(policy, 1, 6);
  ASSERT_EQ(policy.next(), PageKind::huge);
  policy.record(50);
  EXPECT_LT(simulate_1000_slabs(policy, 1, 6), 1100);
}

TEST(SlabAllocator, AllocationsPreserveTheirContents) {
  SlabAllocator allocator;
  std::vector<std::string_view> allocations;
  for (std::size_t i = 0; i < 100; ++i) {
    const std::size_t size = i % 10 == 9 ? 5_MiB + i : 100'000;
    char* const allocation = allocator.allocate(size);
    std::memset(allocation, static_cast<char>(i), size);
    allocations.emplace_back(allocation, size);
  }
  for (char byte = 0; const std::string_view allocation : allocations)
    EXPECT_TRUE(allocation == std::string(allocation.size(), byte++));
}

}  // namespace
}  // namespace millrace::test
