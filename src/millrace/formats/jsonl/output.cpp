// Rows of typed cells go directly to a ByteStreamOutput. If the rows may have deferred cells, a
// fragment is instead a run whose records are blocks of rows, and whose metadata is the
// StringColumns; finish_output() then resolves the cells.
#include "millrace/formats/jsonl/output.hpp"

#include <ranges>

#include "millrace/formats/byte_stream_output.hpp"
#include "millrace/formats/jsonl/row_formatter.hpp"

namespace millrace::jsonl {
namespace {

constexpr std::size_t block_bytes = 256_KiB;

/// Passes rows to a ByteStreamOutput in blocks of the size that it requests.
class RowStream {
 public:
  explicit RowStream(OutputContext& context)
      : stream_(context), requested_bytes_(context.part_count ? 0 : block_bytes) {}

  ByteStreamOutput& get_byte_stream() { return stream_; }

  void write_rows(std::string_view rows) {
    while (!rows.empty()) {
      const bool is_divided = requested_bytes_ < std::min(block_bytes, rows.size());
      const std::size_t size = is_divided ? rows.find('\n', requested_bytes_) + 1 : rows.size();
      requested_bytes_ = stream_.write_block(rows.substr(0, size), true);
      rows.remove_prefix(size);
    }
  }

 private:
  ByteStreamOutput stream_;
  std::size_t requested_bytes_;
};

class BlockWriter : public FragmentWriter {
 public:
  explicit BlockWriter(RowFormatter& formatter) : formatter_(formatter) {}

  void write_batch(const RecordBatch& batch) final {
    formatter_.append_rows(batch, rows_);
    if (rows_.size() >= block_bytes) flush_rows();
  }

 protected:
  const RowFormatter& get_formatter() const { return formatter_; }

  void flush_rows() {
    if (rows_.size() != 0) write_block(rows_.view());
    rows_.clear();
  }

 private:
  virtual void write_block(std::string_view rows) = 0;

  RowFormatter& formatter_;
  Buffer rows_;
};

class DirectWriter final : public BlockWriter {
 public:
  DirectWriter(RowFormatter& formatter, RowStream& stream)
      : BlockWriter(formatter), stream_(stream) {}

  Fragment close_fragment() override {
    flush_rows();
    return stream_.get_byte_stream().close_fragment({});
  }

  std::optional<Fragment> get_snapshot() override {
    flush_rows();
    return stream_.get_byte_stream().get_snapshot({});
  }

 private:
  void write_block(std::string_view rows) override { stream_.write_rows(rows); }

  RowStream& stream_;
};

class DeferringWriter final : public BlockWriter {
 public:
  DeferringWriter(RowFormatter& formatter, ShuffleContext& shuffle_context)
      : BlockWriter(formatter), run_writer_(shuffle_context) {}

  Fragment close_fragment() override {
    flush_rows();
    const Run run = run_writer_.finish({});
    return {.size = run.size(),
            .buffers = {run},
            .metadata =
                serialize(get_formatter().get_string_columns() | std::ranges::to<std::vector>())};
  }

 private:
  void write_block(std::string_view rows) override { run_writer_.add_unbuffered({}, rows); }

  RunWriter run_writer_;
};

class JsonLinesOutput final : public OutputFormat {
 public:
  explicit JsonLinesOutput(OutputContext& context) : context_(context), formatter_(context) {}

  OutputCapabilities get_capabilities() const override {
    return {.name = "JSON Lines", .supports_compression = true};
  }

  std::unique_ptr<FragmentWriter> open_fragment() override {
    if (may_defer_cells(context_.rows))
      return std::make_unique<DeferringWriter>(formatter_, context_.shuffle_context);
    return std::make_unique<DirectWriter>(formatter_, get_stream());
  }

  void sync_fragments() override { get_stream().get_byte_stream().sync_fragments(); }

  OutputSummary finish_output(std::span<const Fragment> fragments) override {
    ByteStreamOutput& stream = get_stream().get_byte_stream();
    if (!may_defer_cells(context_.rows)) return {.byte_count = stream.finish_output(fragments)};
    const StringColumns string_columns = gather_string_columns(fragments);
    std::vector<Fragment> resolved;
    for (const Fragment& fragment : fragments)
      resolved.push_back(resolve_fragment(fragment, string_columns));
    return {.byte_count = stream.finish_output(resolved), .printed_fragments = resolved};
  }

 private:
  /// The context is not complete before writing starts.
  RowStream& get_stream() { return stream_ ? *stream_ : stream_.emplace(context_); }

  /// Collective.
  StringColumns gather_string_columns(std::span<const Fragment> fragments) const {
    using Indexes = std::vector<std::size_t>;
    StringColumns columns;
    for (const Fragment& fragment : fragments)
      columns.insert_range(deserialize<Indexes>(fragment.metadata));
    for (const Indexes& indexes : context_.communicator.gather(Indexes(std::from_range, columns)))
      columns.insert_range(indexes);
    return {std::from_range,
            context_.communicator.from_root([&] { return Indexes(std::from_range, columns); })};
  }

  Fragment resolve_fragment(const Fragment& fragment, const StringColumns& string_columns) {
    Buffer rows;
    RunReader reader;
    for (const Run& run : fragment.buffers) {
      for (reader.seek(run, run.begin); reader.next(); rows.clear()) {
        resolve_deferred_cells(reader.values(), string_columns, rows);
        get_stream().write_rows(rows.view());
        context_.communicator.poll();
      }
    }
    Fragment resolved = get_stream().get_byte_stream().close_fragment({});
    resolved.order = fragment.order;
    return resolved;
  }

  OutputContext& context_;
  RowFormatter formatter_;
  std::optional<RowStream> stream_;
};

}  // namespace

std::unique_ptr<OutputFormat> create_output(OutputContext& context) {
  return std::make_unique<JsonLinesOutput>(context);
}

}  // namespace millrace::jsonl
