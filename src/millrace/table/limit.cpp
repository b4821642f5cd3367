// Each rank keeps the rows that have fewer than N predecessors on that rank. They are shuffled
// under one key, whose values arrive in the order of the stream, and the reducer writes the first
// N.
#include "millrace/table/limit.hpp"

#include <map>

#include "millrace/api/pairs.hpp"
#include "millrace/columnar/row_codec.hpp"
#include "millrace/runtime/context.hpp"
#include "millrace/table/encoded_rows.hpp"

namespace millrace::table {
namespace {

/// The destination of a WriteStep. It passes the candidate rows to the step `Next`, encoded.
template <class Next>
class LimitSink final : public SegmentSink {
 public:
  LimitSink(Context& context, const LimitedOutput& output, Next& next)
      : context_(context),
        schema_(output.schema),
        row_limit_(output.row_limit.value()),
        next_(next),
        builder_(empty_schema_, [this](const RecordBatch& batch) { emit_rows(batch); }),
        writer_(builder_, {.has_cells = true}) {
    context.set_split_stop_condition([this] {
      builder_.flush();
      return remaining_count_ == 0;
    });
  }
  LimitSink(const LimitSink&) = delete;
  LimitSink& operator=(const LimitSink&) = delete;
  ~LimitSink() { context_.set_split_stop_condition(nullptr); }

  RowWriter& get_writer() { return writer_; }

  void begin_segment(SegmentId segment) override {
    next_.begin(segment);
    segment_number_ = segment.number;
    // Work stealing can give this rank a segment that precedes those it has completed.
    std::uint64_t preceding_count = 0;
    for (const auto& [number, row_count] : segment_row_counts_) {
      if (number >= segment.number || preceding_count >= row_limit_) break;
      preceding_count += row_count;
    }
    remaining_count_ = row_limit_ - std::min(preceding_count, row_limit_);
  }

  void end_segment() override {
    builder_.flush();
    remaining_count_.reset();
    next_.end();
  }

  bool is_at_safepoint() const override {
    builder_.flush();
    return next_.is_at_safepoint();
  }

 private:
  void emit_rows(const RecordBatch& batch) {
    const std::uint64_t count =
        std::min<std::uint64_t>(batch.get_selected_count(), remaining_count_.value());
    if (count == 0) return;
    remaining_count_.value() -= count;
    segment_row_counts_[segment_number_] += count;
    for (std::size_t index = 0; index < count; ++index) {
      const std::size_t row = batch.selection ? (*batch.selection)[index] : index;
      if (schema_ == nullptr) {
        next_(batch.columns.front().get_values<std::string_view>()[row]);
        continue;
      }
      encode_row(batch, row, encoded_row_);
      next_(encoded_row_.view());
      encoded_row_.clear_and_shrink();
    }
  }

  Context& context_;
  const Schema* schema_;
  std::uint64_t row_limit_;
  Next& next_;
  Schema empty_schema_;
  mutable RecordBatchBuilder builder_;
  RowWriter writer_;
  Buffer encoded_row_;
  /// The number of rows that this rank has emitted for each segment that has any.
  std::map<std::uint64_t, std::uint64_t> segment_row_counts_;
  std::uint64_t segment_number_ = 0;
  /// The number of further candidates in the open segment, if there is one.
  std::optional<std::uint64_t> remaining_count_;
};

}  // namespace

void write_first_rows(StageExecutor executor, const LimitedOutput& output,
                      const std::function<void(detail::WriteStep&)>& produce_rows) {
  const Flow candidates(executor, [&](auto& next) {
    LimitSink sink(executor.get_context(), output, next);
    detail::WriteStep step(sink, sink.get_writer());
    produce_rows(step);
  });
  const auto first_rows =
      candidates
          .map<std::string_view, std::string_view>(
              [](std::string_view row, auto& emit) { emit("", row); })
          .group([row_limit = output.row_limit.value()](
                     std::string_view, Values<std::string_view>& rows, EncodedRowStep& emit) {
            std::uint64_t count = 0;
            for (auto row = rows.begin(); count < row_limit && row != rows.end(); ++row, ++count)
              emit(*row);
          });
  decode_to_output(first_rows, output.schema).write_below(output.write_header);
}

}  // namespace millrace::table
