// An allocator for sequentially accessed memory that adapts its page size.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "millrace/util/memory.hpp"

namespace millrace {

enum class PageKind { huge, small };

/// Selects the page kind that was recently cheaper to fault in. Huge pages usually are, unless the
/// kernel must compact memory for them or a virtual machine must obtain them from its host.
class PageSizePolicy {
 public:
  PageKind next() const;
  /// Records the cost per byte, in any unit, of the kind that next() returned.
  void record(double cost);

 private:
  double huge_cost_ = 0;
  double small_cost_ = 0;
  double cost_since_trial_ = 0;
};

/// Allocates memory that is written immediately and read sequentially, so that the page size
/// affects only the cost of page faults. Allocations are freed when this object is destroyed.
class SlabAllocator {
 public:
  char* allocate(std::size_t size);
  std::size_t used() const { return used_bytes_; }

 private:
  void start_slab(std::size_t size);

  /// Serves the first allocations, so that a small job does not populate a slab.
  Arena initial_arena_;
  std::vector<AlignedBuffer> chunks_;
  /// The unallocated parts of the last chunk and of the last slab.
  std::span<char> chunk_;
  std::span<char> slab_;
  std::size_t used_bytes_ = 0;
  PageSizePolicy page_size_policy_;
};

}  // namespace millrace
