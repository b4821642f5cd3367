// A Flow of table rows whose type does not depend on the operators that produce them.
#pragma once

#include <functional>

#include "millrace/table/open_flow.hpp"
#include "millrace/table/selected_rows.hpp"

namespace millrace::table {

/// A step with its type erased; see api/detail/steps.hpp.
struct BatchConsumer {
  std::function<void(SegmentId)> begin_segment;
  std::function<void(SelectedRows&)> consume_batch;
  std::function<bool()> is_at_safepoint;
  std::function<void()> end_segment;
};

struct BatchProducer {
  void operator()(auto& next) const {
    produce_batches({.begin_segment = [&](SegmentId segment) { next.begin(segment); },
                     .consume_batch = [&](SelectedRows& rows) { next(rows); },
                     .is_at_safepoint = [&] { return next.is_at_safepoint(); },
                     .end_segment = [&] { next.end(); }});
  }

  std::function<void(const BatchConsumer&)> produce_batches;
};

/// Its items are `SelectedRows&`.
using BatchFlow = Flow<BatchProducer>;

}  // namespace millrace::table
