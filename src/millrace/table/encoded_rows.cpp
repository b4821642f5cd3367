#include "millrace/table/encoded_rows.hpp"

namespace millrace::table {

void EncodedRowStep::write_pending_rows() {
  if (!decoder_) return;
  for (auto rows = std::span(rows_).first(std::exchange(row_count_, 0)); !rows.empty();) {
    const RecordBatch batch = decoder_->decode_rows(rows);
    next_.emitter().write_batch(batch);
    rows = rows.subspan(batch.row_count);
  }
  if (bytes_.used() > large_record_bytes) bytes_ = Arena();
  bytes_.clear();
}

}  // namespace millrace::table
