// A cached table of a format with InputFormat::requires_path(), which is broadcast as typed cells.
#pragma once

#include <memory>
#include <string>

#include "millrace/formats/input_format.hpp"
#include "millrace/runtime/cache/broadcast_file.hpp"

namespace millrace {

/// The data is a sequence of rows, each a varint size followed by the result of encode_row().
class BroadcastTypedFile final : public BroadcastFile {
 public:
  struct Description {
    TableSample sample;
    FileExtent extent;
    std::uint64_t row_count = 0;
  };

  /// Collective. Only rank 0 opens `path`.
  static std::unique_ptr<BroadcastTypedFile> load_path(Communicator& communicator,
                                                       MemoryBudget& budget,
                                                       const InputFormat& format,
                                                       const std::string& path);

  BroadcastTypedFile(Communicator& communicator, MemoryBudget& budget,
                     const std::shared_ptr<NodeSharedBuffer>& buffer, Description description);

  /// See FileExtent::is_self_contained.
  bool is_self_contained() const { return description_.extent.is_self_contained; }

  std::string_view bytes() const override { return get_generated_text(); }
  TableSample get_sample(const TableOptions& /*options*/) const override {
    return description_.sample;
  }

 private:
  std::uint64_t estimate_row_count() const override { return description_.row_count; }
  void scan_table(const ColumnNames& columns, const TableOptions& options,
                  bool records_skipped_rows, const BatchVisitor& visit) const override;
  void scan_all_columns(const BatchVisitor& visit) const;

  Description description_;
};

}  // namespace millrace
