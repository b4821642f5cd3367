// Writes rows that have passed through a shuffle as raw lines or in the row codec.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "millrace/columnar/batch_codec.hpp"
#include "millrace/table/open_flow.hpp"

namespace millrace::table {

/// A step that collects rows into batches for a WriteStep. It writes the pending rows before each
/// safe point, so a checkpoint can lose none.
class EncodedRowStep {
 public:
  /// Borrows both. If `schema` is null, the rows are raw lines.
  EncodedRowStep(const Schema* schema, detail::WriteStep& next) : next_(next) {
    if (schema != nullptr) decoder_.emplace(*schema);
  }

  EncodedRowStep& emitter() { return *this; }
  void begin(SegmentId segment) { next_.begin(segment); }

  /// `row` must be padded, as the values of a shuffle are.
  void operator()(std::string_view row) {
    if (!decoder_) return next_.emitter().copy_row(row);
    char* const copy = bytes_.allocate(row.size());
    if (row.size() <= padding) [[likely]] {
      std::memcpy(copy, row.data(), padding);  // A constant size avoids a call.
    } else {
      row.copy(copy, row.size());
    }
    rows_[row_count_] = {copy, row.size()};
    if (++row_count_ == rows_.size() || bytes_.used() > max_batch_bytes) [[unlikely]]
      write_pending_rows();
  }

  bool is_at_safepoint() {
    write_pending_rows();
    return next_.is_at_safepoint();
  }

  void end() {
    write_pending_rows();
    next_.end();
  }

 private:
  static constexpr std::size_t max_batch_bytes = 256_KiB;

  void write_pending_rows();

  detail::WriteStep& next_;
  std::optional<BatchDecoder> decoder_;
  std::array<std::string_view, RecordBatch::max_row_count> rows_;
  std::size_t row_count_ = 0;
  Arena bytes_;
};

template <class Upstream>
struct EncodedRowProducer {
  void operator()(detail::WriteStep& next) const {
    EncodedRowStep step(schema, next);
    upstream(step);
  }

  Upstream upstream;
  const Schema* schema;
};

/// Returns a Flow that writes the items of `rows` as EncodedRowStep does.
template <class Producer>
auto decode_to_output(const Flow<Producer>& rows, const Schema* schema) {
  const OpenFlow flow(rows);
  return Flow<EncodedRowProducer<Producer>>(flow.get_executor(), {flow.get_producer(), schema});
}

}  // namespace millrace::table
