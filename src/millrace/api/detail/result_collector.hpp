// Gathers the small result of an action, for collect() and broadcast().
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "millrace/api/detail/steps.hpp"
#include "millrace/checkpoint/segment_store.hpp"

namespace millrace::detail {

/// Stores the bytes of this rank's segments, and concatenates those of all ranks in segment order.
class ResultCollector final : public SegmentSink {
 public:
  /// `name` describes the result if it exceeds the budget. `flush` appends any buffered bytes.
  ResultCollector(Context& context, std::string name, std::function<void()> flush = [] {});

  void begin_segment(SegmentId segment) override { store_.begin_segment(segment); }
  void end_segment() override {}
  bool is_at_safepoint() const override { return true; }

  void append(std::string_view bytes);

  /// Collective, after the action: returns the result on rank 0, and an empty string elsewhere.
  std::string gather_to_root();

 private:
  Context& context_;
  std::string name_;
  std::uint64_t byte_count_ = 0;
  SegmentStore store_;
};

}  // namespace millrace::detail
